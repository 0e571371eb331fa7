#pragma once

#include <cstdlib>
#include <string>

namespace tgauge::testing {

inline std::string variable(const char* name, const char* usual) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : usual;
}

}  // namespace tgauge::testing
