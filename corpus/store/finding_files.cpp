#include "corpus/store/finding_files.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <set>

#include "corpus/store/finding_folder.h"
#include "ir/output/data_files.h"
#include "ir/output/test_folders.h"

namespace tgauge {
namespace {

constexpr auto kCopyAsItIs = fs::copy_options::recursive | fs::copy_options::copy_symlinks;

bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }
bool is_plain_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

/// The report and the reproducers that are as they were written.
std::set<fs::path> own_evidence(const fs::path& home) {
  std::set<fs::path> files;
  if (const auto recorded = recorded_evidence(home)) {
    for (const auto& [name, print] : *recorded) {
      const fs::path file = home / name;
      if (fs::is_regular_file(file) && fingerprint(read_file(file, INT64_MAX)) == print)
        files.insert(file);
    }
    return files;
  }
  if (is_own(home / "report.md", FileKind::BugReport)) files.insert(home / "report.md");
  for (const char* name : {"repro.py", "repro.sh", "repro.mlir"}) {
    if (is_own(home / name, FileKind::Reproducer)) files.insert(home / name);
  }
  return files;
}

std::set<fs::path> own_files(const fs::path& home) {
  auto expected = test_folder_files(home / "onnx");
  expected.emplace_back(home / kFindingRecord, FileKind::FindingRecord);
  for (const char* name : {"case.json", "original.json"}) {
    expected.emplace_back(home / name, FileKind::Case);
    for (const fs::path& data : data_files_of(home / name))
      expected.emplace_back(data, FileKind::CaseData);
  }
  std::set<fs::path> files = own_evidence(home);
  for (const auto& [path, kind] : expected) {
    if (is_own(path, kind)) files.insert(path);
  }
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

/// Copies a user's files from a finding's old folder to its new one.
class Carrier {
 public:
  Carrier(const fs::path& old_home, const fs::path& new_home)
      : outdated_(own_files(old_home)), fixed_(own_files(new_home)) {
    // These make the finding, whoever wrote them.
    fixed_.insert({new_home / "case.json", new_home / kFindingRecord});
    for (const fs::path& data : data_files_of(new_home / "case.json")) fixed_.insert(data);
    outdated_.insert(old_home / kFindingRecord);
  }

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
  for (const char* name : {"case.json", "original.json"}) {
    // A case that belongs to no finding is one that the user keeps there.
    output.check(home / name,
                 fs::exists(home / kFindingRecord) ? FileKind::Case : FileKind::Unmarked);
  }
  check_test_folder(output, home / "onnx");
  add_evidence(output, home, evidence);
}

void add_evidence(Output& output, const fs::path& home, const Evidence& evidence) {
  const std::set<fs::path> earlier = own_evidence(home);
  for (const fs::path& file : earlier) output.permit(file);
  for (const auto& [name, text] : evidence)
    output.write(home / name, FileKind::Unmarked, text, name == "repro.py" || name == "repro.sh");
  if (!fs::exists(home / kFindingRecord)) return;
  for (const fs::path& file : earlier) output.clear_away(file, FileKind::Unmarked);
  for (const auto& [path, kind] : test_folder_files(home / "onnx")) output.clear_away(path, kind);
}

void copy_finding(const fs::path& home, const fs::path& copy) {
  fs::copy(home / "", copy, kCopyAsItIs);
  std::set<fs::path> needed = own_files(home);
  needed.insert({home / "case.json", home / kFindingRecord});
  for (const fs::path& file : needed) {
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
}

std::map<fs::path, fs::path> additions_missing_from(const fs::path& home, const fs::path& source) {
  // The cases go with the finding that didn't stand, whoever wrote them.
  std::set<fs::path> own = own_files(source);
  own.insert(source / kFindingRecord);
  for (const char* name : {"case.json", "original.json"}) {
    own.insert(source / name);
    for (const fs::path& data : data_files_of(source / name)) own.insert(data);
  }
  std::map<fs::path, fs::path> missing;
  std::set<fs::path> taken;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source)) {
    if (own.contains(entry) || !entry.is_regular_file()) continue;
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
