#include "judge/compilers/stamps.h"

#include <algorithm>
#include <climits>

#include "judge/digest.h"

namespace tgauge::judge {
namespace {

class Listing {
 public:
  explicit Listing(std::vector<fs::path> secrets = {}) : secrets_(std::move(secrets)) {}

  void add(const fs::path& path, int levels = INT_MAX) {
    std::error_code error;
    const fs::file_status status = fs::symlink_status(path, error);
    const bool is_file = fs::is_regular_file(status);
    const auto is_here = [&](const fs::path& secret) {
      return fs::equivalent(path, secret, error);
    };
    if (path.filename() == "__pycache__" ||
        (fs::is_directory(status) && std::ranges::any_of(secrets_, is_here)))
      return;
    lines_.push_back(
        fmt::format("{} {} {} {}", path.string(), static_cast<int>(status.permissions()),
                    is_file ? fs::file_size(path, error) : 0,
                    is_file ? fs::last_write_time(path, error).time_since_epoch().count() : 0));
    if (!fs::is_directory(status) || levels == 0) return;
    for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
      add(entry->path(), levels - 1);
  }

  std::string stamp() {
    std::ranges::sort(lines_);
    return digest(lines_);
  }

 private:
  std::vector<fs::path> secrets_;
  std::vector<std::string> lines_;
};

}  // namespace

std::string stamp_of(const Surroundings& surroundings, const std::vector<fs::path>& secrets) {
  Listing listing(secrets);
  for (const fs::path& mount : surroundings.mounts) listing.add(fs::canonical(mount));
  if (!surroundings.kit.empty()) listing.add(fs::canonical(surroundings.kit));
  return listing.stamp();
}

std::string stamp_of_system() {
  // That reaches a Python package's folder, whose name has its version, in a fraction of a second.
  constexpr int kLevels = 3;
  Listing listing;
  for (const char* prefix : {"/usr", "/usr/local"}) {
    for (const char* folder : {"bin", "lib", "lib64", "libexec"})
      listing.add(fs::path(prefix) / folder, kLevels);
  }
  return listing.stamp();
}

}  // namespace tgauge::judge
