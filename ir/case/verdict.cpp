#include "ir/case/verdict.h"

#include <algorithm>
#include <sstream>

#include "ir/base/error.h"
#include "ir/base/text.h"

namespace tgauge {

Verdict parse_verdict(std::string_view name) {
  const auto* const found = std::ranges::find(kVerdictNames, name);
  if (found == kVerdictNames.end()) {
    reject("unknown verdict {}; choose from {}", in_quotes(name), join(kVerdictNames));
  }
  return static_cast<Verdict>(found - kVerdictNames.begin());
}

namespace {

/// Anything else that a program prints may change with the case.
std::string last_complaint(const std::string& printed) {
  const Names signs = {"assert", "error", "fatal", "panic", "exception", "failed"};
  std::istringstream lines(printed);
  std::string complaint;
  for (std::string line; std::getline(lines, line);) {
    const auto is_in_line = [lower = lowercase(line)](std::string_view sign) {
      return lower.find(sign) != std::string::npos;
    };
    const bool is_stack_frame = line.find("0x") != std::string::npos;
    if (std::ranges::any_of(signs, is_in_line) && !is_stack_frame) complaint = line;
  }
  return complaint;
}

}  // namespace

std::string Outcome::gist() const {
  std::string telling = message.substr(0, message.find('\n'));
  if (telling.ends_with("it last printed:"))
    telling = telling.substr(0, telling.rfind(';')) + " " +
              last_complaint(message.substr(telling.size()));
  std::string words;
  bool in_brackets = false;
  // Shapes come in brackets, and their ranks change.
  for (const char c : telling) {
    in_brackets = c == '{' || (in_brackets && c != '}');
    if (!in_brackets && c != '}') words += c;
  }
  std::istringstream line(words);
  std::vector<std::string> kept;
  for (std::string word; line >> word;) {
    const bool is_argument = std::ranges::count(word, ')') > std::ranges::count(word, '(');
    const bool is_name =
        is_argument || (word.size() > 2 && (word.front() == '\'' || word.front() == '"'));
    const bool is_status = !kept.empty() && kept.back() == "status";
    if (is_status || (!is_name && word.find_first_of("0123456789/") == std::string::npos))
      kept.push_back(word);
  }
  return join(kept, " ");
}

std::string Outcome::symptom() const {
  const std::string text(to_string(verdict));
  if (verdict == Verdict::Mismatch && !wrong)
    return text + " of " + (aspect.empty() ? "types" : aspect);
  return verdict == Verdict::Crash || verdict == Verdict::CompileError ? text + " " + gist() : text;
}

std::string_view Outcome::evidence() const {
  if (verdict == Verdict::Pass)
    return estimate && estimate->decided_elements > 0 ? "estimate" : "proof";
  if (verdict == Verdict::Divergent) return "estimate";
  return verdict == Verdict::Mismatch ? "proof" : "";
}

double Outcome::decided() const {
  if (elements == 0) return verdict == Verdict::Pass ? 1 : 0;
  return static_cast<double>(decided_elements) / static_cast<double>(elements);
}

}  // namespace tgauge
