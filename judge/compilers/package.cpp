#include "judge/compilers/package.h"

#include <nlohmann/json.hpp>

#include "judge/digest.h"
#include "judge/sandbox/folders.h"
#include "targets/outside/exchange.h"

namespace tgauge::judge {
namespace {

constexpr int kCompilerFormat = 1;
constexpr int64_t kMostManifestBytes = 16 << 10;

/// A list of words, or one line for the shell. Our arguments go at the end of either.
Words read_command(const std::optional<JsonView>& json) {
  if (!json) return {};
  Words words;
  if (json->json().is_string()) {
    words = {"/bin/sh", "-c", json->text() + R"( "$@")", "sh"};
  } else {
    for (const JsonView& word : json->items()) words.push_back(word.text());
  }
  if (words.empty() || join(words).find('\0') != std::string::npos)
    json->fail(R"(give a command, such as ["./compiler"])");
  return words;
}

/// Copies one entry of a folder, and gives all that matters of it.
std::string copy_entry(const fs::path& source, const fs::path& copy, const fs::path& name) {
  if (fs::is_symlink(source / name)) {
    // An absolute link would lead nowhere in the sandbox.
    const fs::path target = fs::canonical(source / name)
                                .lexically_relative(fs::canonical((source / name).parent_path()));
    fs::create_symlink(target, copy / name);
    return digest({name, "link", target});
  }
  if (fs::is_directory(source / name)) {
    fs::create_directory(copy / name);
    return digest({name, "folder"});
  }
  const std::string content = at_place(
      printable(name.string()), [&] { return read_file(source / name, limits::kStoredBytes); });
  // Archives and uploads lose the permission to run a script.
  const bool is_program =
      content.starts_with("#!") || content.starts_with("\177ELF") ||
      (fs::status(source / name).permissions() & fs::perms::owner_exec) != fs::perms::none;
  write_file(copy / name, content);
  if (is_program) fs::permissions(copy / name, fs::perms::owner_exec, fs::perm_options::add);
  return digest({name, is_program ? "program" : "file", content});
}

}  // namespace

Package::Package(const Submission& submission) {
  require(submission.compiler_refusal.empty(), "{}", submission.compiler_refusal);
  at_place(kCompilerFile, [&] {
    const fs::path file = submission.folder / kCompilerFile;
    require(
        !fs::is_regular_file(file) || std::cmp_less_equal(fs::file_size(file), kMostManifestBytes),
        "it has more than {} bytes; move long commands into a script", kMostManifestBytes);
    const Json json = parse_json(read_file(file, kMostManifestBytes));
    const JsonView manifest(json);
    manifest.expect_format(kCompilerFormat);
    manifest.expect_keys({"format", "build", "compile", "run"});
    build_ = read_command(manifest.find("build"));
    compile_ = read_command(manifest.find("compile"));
    run_ = read_command(manifest["run"]);
  });
  std::vector<std::string> files;
  files.reserve(submission.compiler_files.size());
  for (const fs::path& name : submission.compiler_files)
    files.push_back(copy_entry(submission.folder, folder(), name));
  identity_ = digest(files);
  open_up(folder());
}

const std::string& Package::build(const Sandbox& sandbox, const Caps& caps) {
  std::call_once(is_built_, [&] {
    if (build_.empty()) return;
    const Ending ending =
        sandbox.run(build_, {.working_folder = folder(), .writable = {folder()}}, caps).ending;
    if (ending.status == 0) return;
    build_failure_ = "its build " + ending.description;
    if (!ending.printed.empty())
      build_failure_ += "; it last printed:\n" + without_folder(ending.printed, folder());
  });
  return build_failure_;
}

}  // namespace tgauge::judge
