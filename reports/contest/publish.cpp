#include "reports/contest/publish.h"

#include "ir/output/output.h"
#include "reports/contest/csv.h"
#include "reports/contest/json.h"
#include "reports/contest/page.h"

namespace tgauge::contest {

void publish(const Leaderboard& board, const fs::path& folder) {
  Output output;
  output.write(folder / "leaderboard.json", FileKind::Leaderboard, leaderboard_json(board));
  for (const auto& [name, table] : csv_files(board))
    output.write(folder / name, FileKind::ContestTable, table);
  output.write(folder / "leaderboard.html", FileKind::Page, leaderboard_page(board));
  output.commit();
}

void check_results_folder(const fs::path& folder) {
  const Output output;
  output.check(folder / "journal.jsonl", FileKind::Journal);
  output.check(folder / "leaderboard.json", FileKind::Leaderboard);
  for (const auto& [name, table] : csv_files({}))
    output.check(folder / name, FileKind::ContestTable);
  output.check(folder / "leaderboard.html", FileKind::Page);
}

}  // namespace tgauge::contest
