#include "tests/support/tables.h"

#include "fuzz/rules/rules.h"

namespace tgauge::testing {
namespace {

TEST_CASE("the generator has a rule for each listed op") {
  check_complete(rules::table(), &OpDef::is_listed);
}

TEST_CASE("the generator starts some cases from each dtype") {
  const Policy policy;
  for (const DType dtype : kAnyDType.members()) {
    INFO("give " << to_string(dtype) << " a weight in fuzz/generator/policy.h");
    CHECK(policy.dtype_weights[index_of(dtype)] > 0);
  }
}

}  // namespace
}  // namespace tgauge::testing
