#include "targets/identity.h"

namespace tgauge {

std::optional<std::string> identity_of(const Target& target) {
  const std::string version = target.version();
  const std::string revision = target.revision();
  if (version.empty() || revision.empty()) return std::nullopt;
  return version + "\n" + revision;
}

}  // namespace tgauge
