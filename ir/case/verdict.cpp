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

std::string Outcome::gist() const {
  std::string words;
  bool in_brackets = false;
  // Shapes come in brackets, and their ranks change.
  for (const char c : message.substr(0, message.find('\n'))) {
    in_brackets = c == '{' || (in_brackets && c != '}');
    if (!in_brackets && c != '}') words += c;
  }
  std::istringstream line(words);
  std::vector<std::string> kept;
  for (std::string word; line >> word;) {
    const bool is_name = word.size() > 2 && (word.front() == '\'' || word.front() == '"');
    if (!is_name && word.find_first_of("0123456789") == std::string::npos) kept.push_back(word);
  }
  return join(kept, " ");
}

std::string Outcome::symptom() const {
  const std::string text(to_string(verdict));
  if (verdict == Verdict::Mismatch && !wrong) return text + " of types";
  return verdict == Verdict::Crash || verdict == Verdict::CompileError ? text + " " + gist() : text;
}

double Outcome::decided() const {
  if (elements == 0) return verdict == Verdict::Pass ? 1 : 0;
  return static_cast<double>(decided_elements) / static_cast<double>(elements);
}

}  // namespace tgauge
