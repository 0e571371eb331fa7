#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "corpus/regressions.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

struct Add {
  std::vector<std::string> paths;
  std::string corpus{kDefaultCorpus};
  std::string name;
  CaseFlags reading;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"CASE", "", kCaseHelp, true}, paths);
    parser.add({"--dir,--corpus", "DIR", "The corpus (default: corpus/regressions)"}, corpus);
    parser.add({"--name", "NAME", "The file's name (default: made from the case)"}, name);
    reading.define(parser);
    define_json(parser, json);
  }

  Exit run() const {
    require(name.empty() || paths.size() == 1, "--name names one case; add the cases one by one");
    for (const std::string& path : paths) {
      const Case subject = reading.load(path);
      // An undefined case could never pass.
      fast_expectations(subject.graph, ContractFlag().for_case(subject));
      const auto [filed, is_new] = add_regression(corpus, subject, name);
      print(json ? report_line("corpus-add",
                               {{"case", filed.string()}, {"source", path}, {"added", is_new}})
                 : fmt::format("{} {}\n",
                               is_new ? "added" : "already there:", printable(filed.string())));
    }
    return Exit::Clean;
  }
};

struct Run {
  std::string corpus{kDefaultCorpus};
  CaseChecks checks{.target = {.target = "cpu"}};

  void define(Parser& parser) {
    parser.add({"DIR,--dir,--corpus", "",
                "A corpus, or a campaign's folder (default: corpus/regressions)"},
               corpus);
    checks.target.define(parser, false);
    define_min_decided(parser, checks.min_decided);
    define_json(parser, checks.json);
  }

  Exit run() const {
    const std::vector<fs::path> files = regression_files(corpus);
    require(!files.empty(), "{} holds no cases; `tgauge corpus add` puts one there",
            in_quotes(corpus));
    return checks.check_all({files.begin(), files.end()});
  }
};

}  // namespace

void add_corpus(Parser& parser) {
  Parser corpus = parser.command("corpus", "Keep regression cases, and replay them");
  corpus.needs_command();
  add_command<Add>(corpus, "add", "File cases in a corpus",
                   "tgauge corpus add campaign/findings/mismatch-sub-1a2b3c4d");
  add_command<Run>(corpus, "run", "Check every case of a corpus (default target: cpu)",
                   "tgauge corpus run --target loops");
}

}  // namespace tgauge::cli
