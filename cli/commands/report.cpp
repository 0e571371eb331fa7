#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "corpus/store/store.h"
#include "ir/output/output.h"
#include "reports/campaign/page.h"
#include "reports/json_lines.h"

namespace tgauge::cli {
namespace {

struct Report {
  std::string folder;
  std::string out;
  bool json = false;

  void define(Parser& parser) {
    parser.add({"DIR", "", "A campaign's folder, or any folder with findings in it", true}, folder);
    parser.add({"-o,--output", "FILE.html", "The page (default: DIR/report.html)"}, out);
    define_json(parser, json);
  }

  Exit run() const {
    const CampaignRecord record = read_campaign(folder);
    const fs::path page = out.empty() ? fs::path(folder) / "report.html" : fs::path(out);
    write_output(page, FileKind::Page, campaign_page(record));
    const int64_t findings = std::ssize(record.findings);
    print(json ? report_line("report", {{"page", page.string()}, {"findings", findings}})
               : fmt::format("wrote {}, with {}\n", printable(page.string()),
                             counted(findings, "finding")));
    return Exit::Clean;
  }
};

}  // namespace

void add_report(Parser& parser) {
  add_command<Report>(parser, "report", "Write a campaign's findings and coverage as one HTML page",
                      "tgauge report campaign -o campaign.html");
}

}  // namespace tgauge::cli
