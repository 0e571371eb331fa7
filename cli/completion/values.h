#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/completion/completion.h"

namespace tgauge::cli {

struct Candidate {
  std::string name;
  std::string description;
};

enum class Paths : uint8_t { None, Files, Folders };

/// What a word may become.
struct Offer {
  std::vector<Candidate> names;
  /// What the shell looks for if no name fits.
  Paths otherwise = Paths::None;
  /// The start of the word that these follow, such as "Add," or "python:".
  std::string kept;
};

/// For the argument's value, of which the user has `typed` the start.
Offer values_of(const ArgumentOutline& argument, const std::string& typed);

}  // namespace tgauge::cli
