#include "corpus/store/finding_files.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <set>

#include "corpus/store/finding_folder.h"
#include "ir/onnx/proto/test_folder.h"
#include "ir/output/data_files.h"
#include "ir/output/test_folders.h"

namespace tgauge {
namespace {

constexpr auto kCopyAsItIs = fs::copy_options::recursive | fs::copy_options::copy_symlinks;

bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }
bool is_plain_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

constexpr std::array kCaseNames{"case.json", "original.json"};

/// The files that have the fingerprint which the record gives them.
std::set<fs::path> as_recorded(const fs::path& home,
                               const std::map<std::string, std::string>& recorded) {
  std::set<fs::path> files;
  for (const auto& [name, print] : recorded) {
    const fs::path file = home / name;
    if (fs::is_regular_file(file) && fingerprint(read_file(file, INT64_MAX)) == print)
      files.insert(file);
  }
  return files;
}

/// The cases, the report and the reproducers that are as they were written.
std::set<fs::path> unedited_texts(const fs::path& home) {
  if (!fs::exists(home / kFindingRecord)) return {};
  const auto recorded = recorded_files(home);
  std::set<fs::path> files = as_recorded(home, recorded);
  // The first release recorded no fingerprints.
  for (const char* name : kCaseNames) {
    if (!recorded.contains(name) && is_own(home / name, FileKind::FindingCase))
      files.insert(home / name);
  }
  return files;
}

/// A case, and those of its data files that lie in the folder.
std::set<fs::path> case_files(const fs::path& home, const char* name) {
  std::set<fs::path> files{home / name};
  for (const fs::path& data : data_files_of(home / name)) {
    const fs::path inside = data.lexically_relative(home).lexically_normal();
    if (!inside.empty() && *inside.begin() != "..") files.insert(home / inside);
  }
  return files;
}

/// The model, and all that its data sets hold.
std::set<fs::path> test_files(const fs::path& folder) {
  std::set<fs::path> files{test_folder::model(folder)};
  for (const fs::path& data_set : test_folder::data_sets(folder)) {
    std::error_code absent;
    for (const fs::path& file : fs::recursive_directory_iterator(data_set, absent))
      files.insert(file);
  }
  return files;
}

std::set<fs::path> own_files(const fs::path& home) {
  auto expected = test_folder_files(home / "onnx");
  for (const char* name : kCaseNames) {
    for (const fs::path& data : data_files_of(home / name))
      expected.emplace_back(data, FileKind::CaseData);
  }
  std::set<fs::path> files = unedited_texts(home);
  files.insert(home / kFindingRecord);
  for (const auto& [path, kind] : expected) {
    if (is_own(path, kind)) files.insert(path);
  }
  return files;
}

/// A case needs its data, and a test's tensors need their model. This gives all the files of each
/// such group in which a user has added or edited one.
std::set<fs::path> changed_groups(const fs::path& home) {
  const std::set<fs::path> own = own_files(home);
  std::set<fs::path> files;
  for (std::set<fs::path> group : {case_files(home, kCaseNames[0]), case_files(home, kCaseNames[1]),
                                   test_files(home / "onnx")}) {
    std::erase_if(group, [](const fs::path& file) { return !fs::is_regular_file(file); });
    if (!std::ranges::includes(own, group)) files.merge(group);
  }
  return files;
}

/// Those that don't go to another finding's folder one by one.
std::set<fs::path> bound_files(const fs::path& home) {
  std::set<fs::path> files = own_files(home);
  files.merge(changed_groups(home));
  return files;
}

bool are_alike(const fs::path& one, const fs::path& other) {
  if (fs::is_symlink(one) && fs::is_symlink(other))
    return fs::read_symlink(one) == fs::read_symlink(other);
  if (!fs::is_regular_file(one) || !fs::is_regular_file(other)) return false;
  std::ifstream first(one, std::ios::binary);
  std::ifstream second(other, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

fs::path numbered(const fs::path& path, int number) {
  if (number == 1) return path;
  return path.parent_path() /
         (path.stem().string() + "." + std::to_string(number) + path.extension().string());
}

/// Places for the changed groups of `source` that `home` lacks. Their folder is named after their
/// content, so they arrive once and mix with no others.
std::map<fs::path, fs::path> groups_missing_from(const fs::path& home, const fs::path& source) {
  const std::set<fs::path> files = changed_groups(source);
  const auto is_in_place = [&](const fs::path& file) {
    return are_alike(file, home / file.lexically_relative(source));
  };
  if (std::ranges::all_of(files, is_in_place)) return {};
  std::string listing;
  for (const fs::path& file : files)
    listing += file.lexically_relative(source).string() + fingerprint(read_file(file, INT64_MAX));
  const fs::path folder = home / ("kept-" + fingerprint(listing).substr(8));
  std::map<fs::path, fs::path> missing;
  for (const fs::path& file : files) {
    const fs::path place = folder / file.lexically_relative(source);
    if (!is_there(place)) missing[file] = place;
  }
  return missing;
}

/// Copies a user's files from a finding's old folder to its new one.
class Carrier {
 public:
  Carrier(const fs::path& old_home, const fs::path& new_home)
      : outdated_(bound_files(old_home)), fixed_(bound_files(new_home)) {}

  void carry(const fs::path& from, const fs::path& to) const {
    if (outdated_.contains(from)) return;
    if (is_plain_folder(from) && (!is_there(to) || is_plain_folder(to))) {
      if (fs::is_empty(from)) fs::create_directories(to);
      for (const fs::path& entry : fs::directory_iterator(from))
        carry(entry, to / entry.filename());
    } else if (!are_alike(from, to) && !fs::is_other(fs::symlink_status(from))) {
      fs::create_directories(to.parent_path());
      // The file that was here first keeps its name, unless the finding needs that.
      if (is_there(to) && !is_plain_folder(to) && !fixed_.contains(to))
        fs::rename(to, free_name(to));
      fs::copy(from, free_name(to), kCopyAsItIs);
    }
  }

 private:
  std::set<fs::path> outdated_;
  std::set<fs::path> fixed_;
};

}  // namespace

void check_finding_folder(Output output, const fs::path& home, const Evidence& evidence) {
  output.check(home / kFindingRecord, FileKind::FindingRecord);
  permit_earlier_finding(output, home);
  // A case that belongs to no finding is one that the user keeps there.
  for (const char* name : kCaseNames) output.check(home / name, FileKind::Unmarked);
  check_test_folder(output, home / "onnx");
  add_evidence(output, home, evidence);
}

void permit_earlier_finding(Output& output, const fs::path& home) {
  for (const fs::path& file : unedited_texts(home)) output.permit(file);
}

void add_evidence(Output& output, const fs::path& home, const Evidence& evidence) {
  for (const auto& [name, text] : evidence)
    output.write(home / name, FileKind::Unmarked, text, name == "repro.py" || name == "repro.sh");
  if (!fs::exists(home / kFindingRecord)) return;
  for (const fs::path& file : as_recorded(home, recorded_files(home)))
    output.clear_away(file, FileKind::Unmarked);
  for (const auto& [path, kind] : test_folder_files(home / "onnx")) output.clear_away(path, kind);
}

void copy_finding(const fs::path& home, const fs::path& copy) {
  fs::copy(home / "", copy, kCopyAsItIs);
  for (const fs::path& file : bound_files(home)) {
    const fs::path place = copy / file.lexically_relative(home);
    if (!fs::is_symlink(place) || !is_plain_folder(place.parent_path())) continue;
    fs::remove(place);
    fs::copy_file(file, place);
  }
}

void carry_over_additions(const fs::path& old_home, const fs::path& new_home) {
  const Carrier carrier(old_home, new_home);
  for (const fs::path& entry : fs::directory_iterator(old_home))
    carrier.carry(entry, new_home / entry.filename());
  for (const auto& [file, place] : groups_missing_from(new_home, old_home)) {
    fs::create_directories(place.parent_path());
    fs::copy_file(file, place);
  }
}

std::map<fs::path, fs::path> additions_missing_from(const fs::path& home, const fs::path& source) {
  const std::set<fs::path> bound = bound_files(source);
  std::map<fs::path, fs::path> missing = groups_missing_from(home, source);
  std::set<fs::path> taken;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source)) {
    if (bound.contains(entry) || !entry.is_regular_file()) continue;
    const fs::path wanted = home / entry.path().lexically_relative(source);
    fs::path place = wanted;
    for (int number = 2; taken.contains(place) || (is_there(place) && !are_alike(entry, place));
         ++number)
      place = numbered(wanted, number);
    taken.insert(place);
    if (!is_there(place)) missing[entry] = place;
  }
  return missing;
}

fs::path free_name(const fs::path& path) {
  int number = 1;
  while (is_there(numbered(path, number))) ++number;
  return numbered(path, number);
}

}  // namespace tgauge
