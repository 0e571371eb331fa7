#include <set>

#include "fuzz/generator/steps.h"
#include "fuzz/guided/differential.h"
#include "fuzz/guided/mutation/mutation.h"
#include "ir/base/error.h"
#include "ir/json/case_json.h"
#include "tests/support/catch.h"

namespace tgauge::guided {
namespace {

std::string program_text(const Case& test_case) {
  return case_text({test_case.graph, test_case.schedule}, Reader::Program);
}

TEST_CASE("a choice reads back from its bytes") {
  for (const int64_t count : {1L, 2L, 256L, 257L, 65'536L, 65'537L, 1L << 32, INT64_MAX}) {
    ChoiceBytes bytes;
    for (const int64_t value : {count - 1, count / 3}) append_choice(bytes, value, count);
    Choices choices(bytes);
    CHECK(choices.below(count) == count - 1);
    CHECK(choices.below(count) == count / 3);
  }
}

TEST_CASE("recorded choices give the seeded case, with its goal and its steps") {
  for (const Setting& setting : all_settings()) {
    const Policy policy{.contract = contract_named(setting.contract)};
    for (uint64_t index = 0; index < 30; ++index) {
      INFO(setting.target << ", " << setting.contract << ", case " << index);
      Case seeded = generate(policy, 7, index).test_case;
      CHECK(program_text(case_from(choices_of(setting, 7, index, false)).test_case) ==
            program_text(seeded));
      propose_steps(seeded, policy, setting.processor());
      const ChoiceBytes bytes = choices_of(setting, 7, index, true);
      CHECK(setting_in(bytes) == setting);
      CHECK(program_text(case_from(bytes).test_case) == program_text(seeded));
    }
  }
}

TEST_CASE("the mutator's bytes read back as a mutant, however long the chain") {
  ChoiceBytes bytes = choices_of(all_settings().front(), 1, 1, true);
  std::set<std::string> graphs;
  for (uint64_t seed = 0; seed < 30; ++seed) {
    bytes = mutated_choices(bytes, seed);
    CHECK(are_recorded(bytes));
    graphs.insert(case_text({case_from(bytes).test_case.graph}));
  }
  CHECK(graphs.size() > 20);
}

TEST_CASE("the last bytes change the schedule and leave the graph") {
  ChoiceBytes bytes = choices_of(all_settings().front(), 1, 1, false);
  const Case plain = case_from(bytes).test_case;
  bytes.insert(bytes.end(), 500, 5);
  const Case scheduled = case_from(bytes).test_case;
  CHECK(plain.schedule.steps.empty());
  CHECK(!scheduled.schedule.steps.empty());
  CHECK(case_text({scheduled.graph}) == case_text({plain.graph}));
}

TEST_CASE("the differential check fails only with a planted fault") {
  const auto check_seeds = [](std::string_view fault) {
    Differential differential({.target = "loops", .fault = fault});
    for (uint64_t index = 0; index < 100; ++index)
      differential.check(choices_of({"loops", "cpu"}, 1, index, true));
  };
  CHECK_NOTHROW(check_seeds(""));
  CHECK_THROWS_AS(check_seeds("broadcast-advances"), InternalError);
}

TEST_CASE("the differential check keeps to the cases that it is asked for") {
  Differential differential({.target = "loops", .contract = "strict"});
  CHECK(differential.check(ChoiceBytes{2}) == Admission::Allowed);
  CHECK(differential.check(ChoiceBytes{0}) == Admission::Refused);
  CHECK_THROWS_AS(Differential({.target = "onnxruntime"}), InputError);
  CHECK_THROWS_AS(Differential({.target = "loops", .fault = "wrong-swizzle"}), InputError);
}

TEST_CASE("a nested field grows, and the lengths around it follow") {
  const std::string message = "\x3a\x05\x12\x03www";
  std::set<std::string> mutants;
  Random random(1);
  for (int round = 0; round < 300; ++round)
    mutants.insert(mutated_message(message, random, [](const std::string& s) { return s + "!"; }));
  CHECK(mutants.contains("\x3a\x06\x12\x04www!"));
  CHECK(mutants.contains("\x3a\x0a\x12\x03www\x12\x03www"));
  CHECK(mutants.contains(std::string("\x3a\x00", 2)));
}

TEST_CASE("text changes by whole numbers, words and items") {
  std::set<std::string> mutants;
  Random random(1);
  for (int round = 0; round < 2000; ++round)
    mutants.insert(mutated_text("ab: [70, 80]", random, [](const std::string&) { return "new"; }));
  for (const char* mutant : {"new: [70, 80]", "ab: [-1, 80]", "ab: [70]", "ab: [70, 80, 80]"})
    CHECK(mutants.contains(mutant));
}

}  // namespace
}  // namespace tgauge::guided
