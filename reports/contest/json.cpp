#include "reports/contest/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "reports/json_lines.h"

namespace tgauge::contest {
namespace {

constexpr int kLeaderboardFormat = 1;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json rank_json(int64_t rank) { return rank > 0 ? Json(rank) : Json(); }

Json result_json(const Result& result) {
  Json json = {{"verdict", to_string(result.verdict)}};
  if (result.failed()) {
    json.update({{"message", result.message},
                 {"flaky", result.flaky},
                 {"inputs", result.inputs == 0 ? "submitted" : "fresh"},
                 {"evidence", result.evidence}});
  }
  if (!result.group.empty()) json.update({{"cause", result.group}, {"reduced", result.reduced}});
  if (const auto& timing = result.timing) {
    json.update({{"compile_seconds", or_null(timing->compile)},
                 {"run_seconds", timing->run},
                 {"least_seconds", timing->least},
                 {"most_seconds", timing->most}});
  }
  return json;
}

/// Adds one key. A name is there once, so there is no need to look for it.
void add_key(Json& object, const std::string& name, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(name, std::move(value));
}

Json entry_json(const Leaderboard& board, const Entry& entry, const std::string& path) {
  Json json = {{"author", entry.is_hidden() ? Json() : Json(entry.author)},
               {"case", path},
               {"admitted", entry.admitted},
               {"reason", entry.reason},
               {"verdicts", Json::object()},
               {"flaky", Json::array()}};
  for (size_t i = 0; i < entry.results.size(); ++i) {
    add_key(json["verdicts"], board.compilers[i].name, to_string(entry.results[i].verdict));
    if (entry.results[i].flaky) json["flaky"].push_back(board.compilers[i].name);
  }
  if (entry.admitted) json.update({{"nodes", entry.nodes}, {"decided", entry.decided}});
  if (!entry.same_as.empty()) json["same_as"] = entry.same_as;
  return json;
}

Json author_json(const Leaderboard& board, const AuthorScore& score) {
  Json points = Json::array();
  for (const auto& [compiler, entry, worth] : score.points) {
    points.push_back({{"compiler", board.compilers[compiler].name},
                      {"case", board.entries[entry].name},
                      {"worth", worth}});
    points.back().update(result_json(board.entries[entry].results[compiler]));
  }
  return {{"author", score.author},     {"rank", score.rank},       {"score", score.score},
          {"admitted", score.admitted}, {"refused", score.refused}, {"points", points}};
}

Json compiler_json(const Compiler& compiler) {
  return {{"compiler", compiler.name},
          {"author", compiler.is_entered() ? Json(compiler.author) : Json()},
          {"version", compiler.version},
          {"problem", compiler.problem}};
}

Json compiler_json(const Leaderboard& board, const CompilerScore& score) {
  Json json = compiler_json(board.compilers[score.compiler]);
  const auto if_timed = [&](double value) { return score.timed > 0 ? Json(value) : Json(); };
  json.update({{"rank", rank_json(score.rank)},
               {"correctness", score.correctness},
               {"passed", score.passed},
               {"failed", score.failed},
               {"flaky", score.flaky},
               {"speed_rank", rank_json(score.speed_rank)},
               {"speed", if_timed(score.speed)},
               {"least_speed", if_timed(score.least_speed)},
               {"most_speed", if_timed(score.most_speed)},
               {"timed", score.timed},
               {"compile_seconds", or_null(score.compile_seconds)},
               {"run_seconds", if_timed(score.run_seconds)},
               {"spread", if_timed(score.spread)}});
  return json;
}

Json scores_json(const Leaderboard& board) {
  Json json = {{"title", board.title},
               {"contract", board.contract},
               {"seed", board.seed},
               {"sandboxed", board.is_sandboxed},
               {"scored_by", board.scores_causes ? "cause" : "compiler"},
               {"authors", Json::array()},
               {"compilers", Json::array()}};
  for (const AuthorScore& score : board.authors)
    json["authors"].push_back(author_json(board, score));
  for (const CompilerScore& score : board.compiler_scores)
    json["compilers"].push_back(compiler_json(board, score));
  return json;
}

}  // namespace

std::string entry_line(const Leaderboard& board, const Entry& entry) {
  return entry.is_hidden() ? "" : report_line("submission", entry_json(board, entry, entry.path));
}

std::string admission_line(const Leaderboard& board) {
  const int64_t admitted = std::ranges::count_if(board.entries, &Entry::admitted);
  Json compilers = Json::array();
  for (const Compiler& compiler : board.compilers) compilers.push_back(compiler_json(compiler));
  return report_line("admission", {{"cases_admitted", admitted},
                                   {"cases_refused", std::ssize(board.entries) - admitted},
                                   {"compilers", compilers}});
}

std::string scores_line(const Leaderboard& board) {
  return report_line("scores", scores_json(board));
}

std::string leaderboard_json(const Leaderboard& board) {
  Json json = {{"format", kLeaderboardFormat}};
  json.update(scores_json(board));
  Json& cases = json["cases"] = Json::array();
  for (const Entry& entry : board.entries) {
    Json& results = cases.emplace_back(entry_json(board, entry, entry.name))["results"] =
        Json::object();
    for (size_t i = 0; i < entry.results.size(); ++i)
      add_key(results, board.compilers[i].name, result_json(entry.results[i]));
  }
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tgauge::contest
