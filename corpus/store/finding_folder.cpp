#include "corpus/store/finding_folder.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "corpus/store/workspace.h"
#include "ir/base/limits.h"
#include "ir/json/case_json.h"
#include "ir/json/document.h"
#include "ir/onnx/model_text.h"

namespace tgauge {
namespace {

constexpr int kFindingFormat = 1;
/// Of one source, so that sums can't overflow.
constexpr int64_t kMostCount = int64_t{1} << 40;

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
  return {{"output", wrong.name},
          {"position", wrong.output},
          {"index", wrong.index},
          {"actual", wrong.actual},
          {"exact", wrong.exact},
          {"permitted", wrong.permitted},
          {"count", wrong.wrong},
          {"total", wrong.total},
          {"dtype", to_string(wrong.type.dtype)},
          {"shape", wrong.type.shape}};
}

WrongElement read_wrong(const JsonView& json, const Case& test_case) {
  // A PyTorch program is stored without its graph.
  const bool has_graph = test_case.torch == nullptr;
  const ValueIds& outputs = test_case.graph.outputs();
  const auto output = static_cast<size_t>(
      json["position"].integer(0, has_graph ? std::ssize(outputs) - 1 : INT64_MAX));
  return {output,
          json["output"].text(),
          json["index"].integers(),
          json["actual"].text(),
          json["exact"].text(),
          json["permitted"].text(),
          json["count"].integer(0),
          json["total"].integer(0),
          has_graph ? test_case.graph.type(outputs[output])
                    : TensorType{parse_dtype(json["dtype"].text()), json["shape"].integers()}};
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
  const Case& reduced = finding.reduced;
  finding.nodes = node_count(reduced);
  with_record(home, [&](const JsonView& root) {
    finding.id = read_id(root["id"]);
    finding.setup = {root["target"].text(), root["fault"].text(), root["baseline"].text()};
    for (const JsonView& flag : root.items("limits"))
      finding.setup.limit_flags.push_back(flag.text());
    finding.setup.program = root["program"].text();
    finding.version = root["version"].text();
    finding.flaky = root["flaky"].boolean();
    finding.partial = root["partial"].boolean();
    finding.original_nodes = root["original_nodes"].integer(0);
    finding.count = root["count"].integer(1);
    finding.outcome = {.verdict = parse_verdict(root["verdict"].text()),
                       .message = root["message"].text(),
                       .special_values = root["special_values"].boolean()};
    if (const auto wrong = root.find("wrong")) finding.outcome.wrong = read_wrong(*wrong, reduced);
    if (const auto map = root.find("elements")) finding.elements = read_map(*map);
    // The traits come from the case, so that they follow later versions' view of it.
    finding.cause =
        cause_of(finding.outcome, {.culprit = root["blame"].text()}, reduced.graph, reduced);
    finding.outcome.is_eager = reduced.torch != nullptr && finding.cause.culprit == "eager";
    finding.cause.symptom = root["symptom"].text();
    finding.cause.is_optimisation = root["blames_optimisation"].boolean();
    for (const JsonView& pair : root.items("stand_ins"))
      finding.cause.stand_ins.emplace(pair["op"].text(), pair["stand_in"].text());
  });
  return finding;
}

void add_findings_under(const fs::path& folder, std::vector<Finding>& findings, int depth) {
  std::error_code closed;
  if (fs::exists(folder / kFindingRecord, closed)) {
    try {
      findings.push_back(read_finding(folder));
    } catch (const InputError& error) {
      reject("{}\nRepair that finding's folder, or remove it.", error.what());
    }
    if (depth > 0) return;
  }
  // A link counts if it leads straight to findings. Following others could go round in circles.
  const bool is_expected = depth == 0 || (depth == 1 && folder.filename() == "findings");
  if (!is_expected && fs::is_symlink(folder, closed)) return;
  // A running campaign may remove a folder at any moment, and only root can read "lost+found".
  const fs::directory_iterator entries(folder, closed);
  require(closed != std::errc::permission_denied || folder.filename() == "lost+found",
          "can't read {}, which may hold findings; check its permissions",
          in_quotes(folder.string()));
  for (const fs::directory_entry& entry : entries) {
    if (!is_hidden(entry) && entry.is_directory(closed))
      add_findings_under(entry, findings, depth + 1);
  }
}

}  // namespace

void add_finding(Output& output, const fs::path& home, const Finding& finding, const Case& original,
                 const Evidence& evidence) {
  permit_earlier_finding(output, home);
  add_case_file(output, original, home / "original.json");
  add_case_file(output, finding.reduced, home / "case.json");
  add_evidence(output, home, evidence);
  Json record = {{"format", kFindingFormat},
                 {"id", finding.id},
                 {"cause", finding.cause.text()},
                 {"target", finding.setup.target},
                 {"version", finding.version},
                 {"fault", finding.setup.fault},
                 {"baseline", finding.setup.baseline},
                 {"limits", finding.setup.limit_flags},
                 {"program", finding.setup.program},
                 {"verdict", to_string(finding.outcome.verdict)},
                 {"symptom", finding.cause.symptom},
                 {"blame", finding.cause.culprit},
                 {"blames_optimisation", finding.cause.is_optimisation},
                 {"message", finding.outcome.message},
                 {"special_values", finding.outcome.special_values},
                 {"flaky", finding.flaky},
                 {"partial", finding.partial},
                 {"nodes", node_count(finding.reduced)},
                 {"original_nodes", finding.original_nodes},
                 {"count", finding.count},
                 {"replay", shell_word(finding.setup.program) + " check case.json " +
                                setup_flags(finding.setup)}};
  for (const auto& [op, stand_in] : finding.cause.stand_ins)
    record["stand_ins"].push_back({{"op", op}, {"stand_in", stand_in}});
  if (finding.outcome.wrong) record["wrong"] = wrong_json(*finding.outcome.wrong);
  if (finding.elements) record["elements"] = map_json(*finding.elements);
  Json& files = record["files"] = Json::object();
  for (const auto& [name, text] : evidence) files[name] = fingerprint(text);
  for (const char* name : {"case.json", "original.json"})
    files[name] = fingerprint(output.content_for(home / name));
  output.write(home / kFindingRecord, FileKind::FindingRecord, record_text(record));
}

std::string relabelled_record(const fs::path& home, const std::string& id, const Counts& counts) {
  Json record = with_record(home, [](const JsonView& root) { return root.json(); });
  record["id"] = id;
  record["count"] = total_of(counts);
  record["counts"] = counts;
  return record_text(record);
}

std::optional<Counts> recorded_counts(const fs::path& home) {
  return with_record(home, [](const JsonView& root) -> std::optional<Counts> {
    const auto listed = root.find("counts");
    if (!listed) return std::nullopt;
    Counts counts;
    for (const auto& [source, count] : listed->members())
      counts[source] = count.integer(0, kMostCount);
    return counts;
  });
}

std::map<std::string, std::string> recorded_files(const fs::path& home) {
  using Prints = std::map<std::string, std::string>;
  if (!is_own(home / kFindingRecord, FileKind::FindingRecord)) return {};
  return with_record(home, [](const JsonView& root) -> Prints {
    const auto listed = root.find("files");
    if (!listed) return {};
    Prints prints;
    for (const auto& [name, print] : listed->members()) {
      if (fs::path(name).is_absolute() || std::ranges::count(fs::path(name), "..") > 0)
        print.fail("this file lies outside the finding's folder; remove the entry");
      prints[name] = print.text();
    }
    return prints;
  });
}

std::vector<Finding> read_findings(const fs::path& folder) {
  std::vector<Finding> findings;
  add_findings_under(folder, findings, 0);
  std::ranges::sort(findings, {}, &Finding::path);
  return findings;
}

}  // namespace tgauge
