// Stands in for libFuzzer in an ordinary build: runs an entry once on each file that is named.

#include <span>

#include "fuzz/guided/entry.h"
#include "ir/base/error.h"
#include "ir/base/files.h"
#include "ir/base/limits.h"

[[gnu::weak]] int LLVMFuzzerInitialize(int*, char***) { return 0; }
size_t LLVMFuzzerMutate(uint8_t*, size_t size, size_t) { return size; }

int main(int argc, char** argv) {
  using namespace tgauge;
  LLVMFuzzerInitialize(&argc, &argv);
  try {
    for (const std::string_view path : std::span(argv, argc).subspan(1)) {
      if (path.starts_with('-')) continue;
      const std::string bytes = at_place(path, [&] { return read_file(path, limits::kJsonBytes); });
      const int admission =
          LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
      fmt::print("{}: {}\n", path, admission == 0 ? "clean" : "skipped");
    }
    return 0;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 2;
  }
}
