#include "judge/digest.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/SHA256.h>

#include "ir/base/text.h"

namespace tgauge::judge {

std::string digest(const std::vector<std::string>& parts) {
  llvm::SHA256 hash;
  for (const std::string& part : parts) {
    const std::string length = std::to_string(part.size()) + ":";
    hash.update(llvm::StringRef(length));
    hash.update(llvm::StringRef(part));
  }
  const auto bytes = hash.final();
  return to_hex(std::string(bytes.begin(), bytes.end()));
}

uint64_t seed_from(const std::vector<std::string>& parts) {
  return std::stoull(digest(parts).substr(0, 16), nullptr, 16);
}

}  // namespace tgauge::judge
