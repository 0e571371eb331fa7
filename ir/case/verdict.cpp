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

std::string Outcome::symptom() const {
  std::string text(to_string(verdict));
  if (verdict == Verdict::Mismatch && !wrong) return text + " of types";
  if (verdict != Verdict::Crash && verdict != Verdict::CompileError) return text;
  // The words of the first line, without numbers, and without the names that contain them.
  std::istringstream line(message.substr(0, message.find('\n')));
  for (std::string word; line >> word;) {
    if (word.find_first_of("0123456789") == std::string::npos) text += " " + word;
  }
  return text;
}

double Outcome::decided() const {
  if (elements == 0) return verdict == Verdict::Pass ? 1 : 0;
  return static_cast<double>(decided_elements) / static_cast<double>(elements);
}

}  // namespace tgauge
