#include "corpus/merge.h"

#include "cli/commands/commands.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

struct Merge {
  std::vector<std::string> sources;
  std::string out;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"DIR", "", "Campaigns' folders, which stay as they are", true}, sources);
    parser.add({"--out", "DIR", "The folder to add them to; it is made if need be", true}, out);
    define_json(parser, json);
  }

  Exit run() const {
    const CampaignRecord merged = merge_campaigns({sources.begin(), sources.end()}, out);
    print(json ? totals_line(merged) : totals_text(totals_of(merged), Style(stdout)));
    return Exit::Clean;
  }
};

}  // namespace

void add_merge(Parser& parser) {
  add_command<Merge>(parser, "merge",
                     "Join campaigns' folders, and the findings that share a cause",
                     "tgauge merge shard-0 shard-1 --out campaign");
}

}  // namespace tgauge::cli
