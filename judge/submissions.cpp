#include "judge/submissions.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "corpus/store/finding_folder.h"
#include "corpus/store/workspace.h"
#include "ir/base/paths.h"
#include "ir/onnx/proto/test_folder.h"
#include "targets/worker/usage.h"

namespace tgauge::judge {
namespace {

constexpr int64_t kMostFiles = 20'000;
constexpr int kMostDepth = 32;
constexpr std::string_view kCaseFolder = "cases";

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool is_real_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(fs::symlink_status(path, ignored));
}

bool is_test_folder(const fs::path& path) {
  return is_real_folder(path) && is_present(test_folder::model(path)) &&
         !test_folder::data_sets(path).empty();
}

bool is_finding_folder(const fs::path& path) {
  return is_real_folder(path) && is_present(path / kFindingRecord) &&
         is_present(path / "case.json");
}

bool has_extension(const fs::path& path, std::string_view extension) {
  return lowercase(path.extension().string()) == extension;
}

/// Tells a case file, even a broken one, from a compiler's or an organiser's own JSON.
bool is_like_a_case(const fs::path& path) {
  constexpr size_t kEnoughBytes = 1 << 20;
  std::error_code ignored;
  if (!has_extension(path, ".json") || !fs::is_regular_file(fs::symlink_status(path, ignored)))
    return false;
  std::string start(kEnoughBytes, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  const auto has = [&](std::string_view key) { return start.find(key) != std::string::npos; };
  return has(R"("op")") || (has(R"("dtype")") && has(R"("shape")"));
}

/// In JSON, two names that aren't UTF-8 could become one.
std::string name_of(const fs::path& path) {
  std::string name = path.string();
  if (json_line(name).find("\uFFFD") == std::string::npos) return name;
  std::string escaped;
  for (const unsigned char byte : name)
    escaped +=
        byte < 0x80 ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  return escaped;
}

/// Version control and archivers leave hidden entries, which are nobody's submission.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    if (!is_hidden(entry) && entry.filename() != "__MACOSX") entries.push_back(entry);
  }
  std::ranges::sort(entries);
  return entries;
}

/// Goes through one author's folder. Throws if that can't be done at all.
class Search {
 public:
  Search(Submission& submission, const Admission& rules) : submission_(submission), rules_(rules) {}

  void run() {
    const fs::path& root = submission_.folder;
    submission_.enters_compiler = is_present(root / kCompilerFile);
    visit(root, 0, !is_real_folder(root / kCaseFolder));
    if (compiler_bytes_ > rules_.compiler_bytes) {
      submission_.compiler_refusal =
          fmt::format("its files have {}, and the rules allow {}; leave out what the build makes",
                      bytes_text(compiler_bytes_), bytes_text(rules_.compiler_bytes));
    }
  }

 private:
  std::vector<fs::path> counted_entries(const fs::path& folder, int depth) {
    std::vector<fs::path> entries = entries_of(folder);
    files_ += std::ssize(entries);
    require(files_ <= kMostFiles && depth <= kMostDepth,
            "the folder has more than {} files, or more than {} levels; remove what isn't needed",
            kMostFiles, kMostDepth);
    return entries;
  }

  fs::path relative(const fs::path& path) const {
    return path.lexically_relative(submission_.folder);
  }

  /// Adds the size of a file, or of all in a folder. Says what is wrong with it, if anything is.
  std::string examine(const fs::path& path, int64_t& bytes, int depth) {
    const std::string name = in_quotes(relative(path).string());
    if (!lies_within(path, submission_.folder))
      return fmt::format("{} is a link that leaves the author's folder; submit the file itself",
                         name);
    if (is_real_folder(path)) {
      for (const fs::path& entry : counted_entries(path, depth)) {
        if (std::string problem = examine(entry, bytes, depth + 1); !problem.empty())
          return problem;
      }
      return "";
    }
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored))
      return fmt::format("{} is neither a file nor a link to one; submit the file itself", name);
    bytes += static_cast<int64_t>(fs::file_size(path));
    return "";
  }

  void add_case(const fs::path& path, int depth) {
    int64_t bytes = 0;
    std::string refusal = examine(path, bytes, depth);
    if (const fs::path data = path.string() + ".data"; refusal.empty() && is_present(data))
      refusal = examine(data, bytes, depth);
    if (refusal.empty() && bytes > rules_.file_bytes) {
      refusal = fmt::format(
          "it has {}, and the rules allow {}; use smaller tensors, or `tgauge reduce` it",
          bytes_text(bytes), bytes_text(rules_.file_bytes));
    }
    if (refusal.empty() && has_extension(path, ".onnx") &&
        !test_folder::data_sets(path.parent_path()).empty()) {
      refusal =
          "the data sets beside it would be ignored; put them in a folder of their own with "
          "the model, and name that model.onnx";
    }
    const std::vector<fs::path> sets = refusal.empty() && is_test_folder(path)
                                           ? test_folder::data_sets(path)
                                           : std::vector<fs::path>();
    if (sets.size() <= 1) return list_case(path, std::move(refusal));
    for (const fs::path& set : sets) list_case(set, "");
  }

  void list_case(const fs::path& path, std::string refusal) {
    if (std::ssize(submission_.cases) >= rules_.cases_per_author) {
      refusal = fmt::format(
          "the rules allow {} an author, taken in the order of their names; remove some",
          counted(rules_.cases_per_author, "case"));
    }
    submission_.cases.push_back(
        {path, submission_.author + "/" + name_of(relative(path)), refusal});
  }

  void add_compiler_file(const fs::path& path, int depth) {
    submission_.compiler_files.push_back(relative(path));
    std::error_code ignored;
    const bool is_inner_folder =
        lies_within(path, submission_.folder) && fs::is_directory(path, ignored);
    if (!is_inner_folder && submission_.compiler_refusal.empty())
      submission_.compiler_refusal = examine(path, compiler_bytes_, depth);
  }

  bool is_case(const fs::path& path, bool is_beside_compiler) const {
    if (is_real_folder(path)) return is_test_folder(path);
    if (!has_extension(path, ".json")) return has_extension(path, ".onnx");
    return relative(path) != kCompilerFile && (!is_beside_compiler || is_like_a_case(path));
  }

  void visit(const fs::path& folder, int depth, bool holds_cases) {
    const bool is_case_folder = *relative(folder).begin() == kCaseFolder;
    for (const fs::path& entry : counted_entries(folder, depth)) {
      const bool is_data = entry.extension() == ".data" && is_present(folder / entry.stem());
      if (holds_cases && is_finding_folder(entry)) {
        add_case(entry / "case.json", depth + 1);
      } else if (holds_cases && !is_data &&
                 is_case(entry, submission_.enters_compiler && !is_case_folder)) {
        add_case(entry, depth + 1);
      } else if (relative(entry) == kCaseFolder && is_real_folder(entry)) {
        visit(entry, depth + 1, true);
      } else {
        // A link that leaves may be meant as a folder of cases, so its author should hear of it.
        if (holds_cases && !is_data && !lies_within(entry, submission_.folder))
          add_case(entry, depth + 1);
        if (!is_case_folder && !(holds_cases && is_data)) add_compiler_file(entry, depth);
        if (is_real_folder(entry)) visit(entry, depth + 1, holds_cases);
      }
    }
  }

  Submission& submission_;
  const Admission& rules_;
  int64_t files_ = 0;
  int64_t compiler_bytes_ = 0;
};

Submission submission_in(const fs::path& folder, const fs::path& author, const Admission& rules,
                         bool may_be_link) {
  Submission submission{name_of(author), folder};
  std::string problem;
  try {
    require(may_be_link || is_real_folder(folder),
            "the author's folder is a link; submit the folder itself");
    Search(submission, rules).run();
    return submission;
  } catch (const InputError& error) {
    problem = error.what();
  } catch (const fs::filesystem_error& error) {
    problem = fmt::format("{} can't be read: {}",
                          in_quotes(error.path1().lexically_relative(folder).string()),
                          error.code().message());
  }
  submission.cases = {{folder, submission.author, problem}};
  submission.compiler_refusal = problem;
  return submission;
}

}  // namespace

bool lies_within(const fs::path& path, const fs::path& folder) {
  std::error_code broken_link;
  std::error_code absent;
  fs::path real = fs::canonical(path, broken_link);
  // What isn't there yet has a place all the same, but a link to nowhere has none.
  if (broken_link && is_present(path)) return false;
  if (broken_link) real = fs::weakly_canonical(fs::absolute(path), absent);
  return lies_in(real, fs::weakly_canonical(fs::absolute(folder), absent));
}

std::vector<Submission> find_submissions(const fs::path& folder, const Admission& rules,
                                         bool is_likely_own) {
  require(fs::is_directory(folder),
          "there is no folder {}; give one that holds a folder for each author",
          in_quotes(folder.string()));
  std::vector<fs::path> authors = entries_of(folder);
  const auto first_stray = std::ranges::find_if(authors, [](const fs::path& entry) {
    return is_like_a_case(entry) || has_extension(entry, ".onnx") || is_test_folder(entry);
  });
  const fs::path stray = first_stray != authors.end() ? *first_stray : fs::path();
  std::erase_if(authors, [](const fs::path& entry) {
    std::error_code ignored;
    return !fs::is_directory(entry, ignored);
  });
  const auto holds_only_cases = [](const fs::path& entry) {
    return is_test_folder(entry) || entry.filename() == kCaseFolder;
  };
  const bool could_be_own = !stray.empty() || is_real_folder(folder / kCaseFolder);
  if (is_present(folder / kCompilerFile) || std::ranges::all_of(authors, holds_only_cases) ||
      (could_be_own && is_likely_own))
    return {submission_in(folder, fs::canonical(folder).filename(), rules, true)};
  require(stray.empty(), "{} lies outside all the authors' folders; move it into one",
          in_quotes(stray.string()));

  std::vector<Submission> submissions;
  submissions.reserve(authors.size());
  for (const fs::path& own : authors)
    submissions.push_back(submission_in(own, own.filename(), rules, false));
  return submissions;
}

}  // namespace tgauge::judge
