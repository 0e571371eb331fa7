#include "corpus/store/finding_folder.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "corpus/store/workspace.h"
#include "ir/base/limits.h"
#include "ir/json/case_json.h"
#include "ir/json/document.h"

namespace tgauge {
namespace {

constexpr int kFindingFormat = 1;

template <class Read>
auto with_record(const fs::path& home, const Read& read) {
  const fs::path path = home / kFindingRecord;
  return at_place(printable(path.string()), [&] {
    const Json json = parse_json(read_file(path, limits::kJsonBytes));
    const JsonView root(json);
    root.expect_format(kFindingFormat);
    return read(root);
  });
}

std::string record_text(const Json& record) {
  return record.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json wrong_json(const WrongElement& wrong) {
  return {{"output", wrong.name},   {"position", wrong.output}, {"index", wrong.index},
          {"actual", wrong.actual}, {"exact", wrong.exact},     {"permitted", wrong.permitted},
          {"count", wrong.wrong},   {"total", wrong.total}};
}

WrongElement read_wrong(const JsonView& json, const Graph& graph) {
  return {static_cast<size_t>(json["position"].integer(0, std::ssize(graph.outputs()) - 1)),
          json["output"].text(),
          json["index"].integers(),
          json["actual"].text(),
          json["exact"].text(),
          json["permitted"].text(),
          json["count"].integer(0),
          json["total"].integer(0)};
}

Json map_json(const ElementMap& map) {
  Json values = Json::array();
  for (const auto& [position, actual, exact, least, most, permitted] : map.values) {
    values.push_back({{"position", position},
                      {"actual", actual},
                      {"exact", exact},
                      {"least", least},
                      {"most", most},
                      {"permitted", permitted}});
  }
  return {{"shape", map.shape},
          {"elements_per_mark", map.elements_per_mark},
          {"marks", map.marks},
          {"values", values}};
}

ElementMap read_map(const JsonView& json) {
  ElementMap map{json["shape"].integers(),
                 json["elements_per_mark"].integer(1, limits::kTensorElements),
                 json["marks"].text()};
  json["shape"].locate([&] { check_shape(map.shape); });
  const int64_t size = element_count(map.shape);
  if (std::ssize(map.marks) != (size + map.elements_per_mark - 1) / map.elements_per_mark)
    json["marks"].fail("their number doesn't fit the shape");
  for (const JsonView& value : json.items("values")) {
    map.values.push_back({value["position"].integer(0, size - 1), value["actual"].text(),
                          value["exact"].text(), value["least"].text(), value["most"].text(),
                          value["permitted"].text()});
  }
  return map;
}

/// It becomes a folder's name.
std::string read_id(const JsonView& json) {
  std::string id = json.text();
  if (id.empty() ||
      id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
    json.fail("it may hold only small letters, digits and dashes");
  return id;
}

Finding read_finding(const fs::path& home) {
  Finding finding{.path = home / "case.json"};
  finding.reduced =
      at_place(printable(finding.path.string()), [&] { return read_case_file(finding.path); });
  const Graph& graph = finding.reduced.graph;
  finding.nodes = std::ssize(graph.nodes());
  with_record(home, [&](const JsonView& root) {
    finding.id = read_id(root["id"]);
    finding.subject = {root["target"].text(), root["fault"].text(), root["baseline"].text()};
    for (const JsonView& flag : root.items("limits"))
      finding.subject.limit_flags.push_back(flag.text());
    finding.subject.program = root["program"].text();
    finding.version = root["version"].text();
    finding.flaky = root["flaky"].boolean();
    finding.partial = root["partial"].boolean();
    finding.original_nodes = root["original_nodes"].integer(0);
    finding.count = root["count"].integer(1);
    finding.outcome = {.verdict = parse_verdict(root["verdict"].text()),
                       .message = root["message"].text(),
                       .special_values = root["special_values"].boolean()};
    if (const auto wrong = root.find("wrong")) finding.outcome.wrong = read_wrong(*wrong, graph);
    if (const auto map = root.find("elements")) finding.elements = read_map(*map);
    // The traits come from the case, so that they follow later versions' view of it.
    finding.cause = cause_of(finding.outcome, {.culprit = root["blame"].text()}, graph);
    finding.cause.symptom = root["symptom"].text();
    finding.cause.is_optimisation = root["blames_optimisation"].boolean();
  });
  return finding;
}

/// A new case may have no data file, or another kind of reproducer.
bool belongs_to_old_case(const std::string& name) {
  return name.starts_with("repro.") || name == "case.json.data" || name == "original.json.data";
}

}  // namespace

void write_finding(const fs::path& home, const Finding& finding, const Case& original) {
  write_case_file(original, home / "original.json");
  write_case_file(finding.reduced, home / "case.json");
  Json record = {{"format", kFindingFormat},
                 {"id", finding.id},
                 {"cause", finding.cause.text()},
                 {"target", finding.subject.target},
                 {"version", finding.version},
                 {"fault", finding.subject.fault},
                 {"baseline", finding.subject.baseline},
                 {"limits", finding.subject.limit_flags},
                 {"program", finding.subject.program},
                 {"verdict", to_string(finding.outcome.verdict)},
                 {"symptom", finding.cause.symptom},
                 {"blame", finding.cause.culprit},
                 {"blames_optimisation", finding.cause.is_optimisation},
                 {"message", finding.outcome.message},
                 {"special_values", finding.outcome.special_values},
                 {"flaky", finding.flaky},
                 {"partial", finding.partial},
                 {"nodes", finding.reduced.graph.nodes().size()},
                 {"original_nodes", finding.original_nodes},
                 {"count", finding.count},
                 {"replay", shell_word(finding.subject.program) + " check case.json " +
                                subject_flags(finding.subject)}};
  if (finding.outcome.wrong) record["wrong"] = wrong_json(*finding.outcome.wrong);
  if (finding.elements) record["elements"] = map_json(*finding.elements);
  write_file(home / kFindingRecord, record_text(record));
}

std::string relabelled_record(const fs::path& home, const std::string& id, int64_t count) {
  Json record = with_record(home, [](const JsonView& root) { return root.json(); });
  record["id"] = id;
  record["count"] = count;
  return record_text(record);
}

void carry_over_additions(const fs::path& old_home, const fs::path& new_home) {
  for (const fs::directory_entry& entry : fs::directory_iterator(old_home)) {
    const fs::path name = entry.path().filename();
    if (belongs_to_old_case(name) || fs::exists(fs::symlink_status(new_home / name))) continue;
    fs::copy(entry, new_home / name, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
}

std::vector<Finding> read_findings(const fs::path& folder) {
  if (fs::exists(folder / kFindingRecord)) {
    try {
      return {read_finding(folder)};
    } catch (const InputError& error) {
      reject("{}\nRepair that finding's folder, or remove it.", error.what());
    }
  }
  std::vector<Finding> findings;
  if (!fs::is_directory(folder)) return findings;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code gone;
    if (is_hidden(entry) || !entry.is_directory(gone) || entry.is_symlink(gone)) continue;
    std::ranges::move(read_findings(entry), std::back_inserter(findings));
  }
  std::ranges::sort(findings, {}, &Finding::path);
  return findings;
}

}  // namespace tgauge
