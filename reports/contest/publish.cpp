#include "reports/contest/publish.h"

#include "reports/contest/csv.h"
#include "reports/contest/json.h"
#include "reports/contest/page.h"

namespace tgauge::contest {

void publish(const Leaderboard& board, const fs::path& folder) {
  write_file(folder / "leaderboard.json", leaderboard_json(board));
  for (const auto& [name, table] : csv_files(board)) write_file(folder / name, table);
  write_file(folder / "leaderboard.html", leaderboard_page(board));
}

}  // namespace tgauge::contest
