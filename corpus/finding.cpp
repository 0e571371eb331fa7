#include "corpus/finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "ir/case/torch_program.h"
#include "ir/json/case_json.h"

namespace tgauge {
std::string fingerprint(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3U;
  return fmt::format("{:016x}", hash);
}

Names op_names(const Case& test_case) {
  if (test_case.torch != nullptr) return {test_case.torch->ops.begin(), test_case.torch->ops.end()};
  Names ops;
  for (const Node& node : test_case.graph.nodes()) {
    if (std::ranges::count(ops, node.op.name()) == 0) ops.push_back(node.op.name());
  }
  return ops;
}

std::string slug_of(const Case& test_case) {
  const Names names = op_names(test_case);
  const std::set<std::string_view> ops(names.begin(), names.end());
  Names first(ops.begin(), ops.end());
  first.resize(std::min<size_t>(first.size(), 3));
  std::string slug = first.empty() ? "empty" : lowercase(join(first, "-"));
  std::ranges::replace_if(slug, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return slug;
}

std::string id_of(const Finding& finding) {
  const std::string key = finding.setup.target + finding.setup.fault + finding.cause.text();
  return fmt::format("{}-{}-{}", to_string(finding.cause.verdict), slug_of(finding.reduced),
                     fingerprint(key).substr(8));
}

std::string case_key(const Finding& finding) {
  return fingerprint(finding.setup.target + finding.setup.fault +
                     case_text(finding.reduced, Reader::Program));
}

std::string setup_flags(const TargetSetup& setup) {
  std::string flags = "--target " + shell_word(setup.target);
  if (!setup.fault.empty()) flags += " --fault " + shell_word(setup.fault);
  if (!setup.baseline.empty()) flags += " --baseline " + shell_word(setup.baseline);
  for (const std::string& word : setup.limit_flags) flags += " " + shell_word(word);
  return flags;
}

}  // namespace tgauge
