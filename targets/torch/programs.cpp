#include "targets/torch/programs.h"

#include <nlohmann/json.hpp>

#include "ir/base/error.h"
#include "ir/json/document.h"
#include "targets/outside/translated.h"
#include "targets/torch/compiler.h"
#include "targets/torch/reading.h"
#include "targets/worker/requests.h"

namespace tgauge {
namespace {

/// A compiler's time grows with the program, so the time limit is for this many ops of one call.
constexpr int64_t kOpsPerTimeLimit = 40;
/// In a pack, for this many programs.
constexpr int64_t kProgramsPerTimeLimit = 16;
/// Reading and shrinking run no compiler, but may load a large model.
constexpr int64_t kTimeLimitsToRead = 5;

Message& add_program(Message& request, const TorchProgram& program) {
  return request.add("source", program.source)
      .add("path", program.path)
      .add("values", program.values)
      .add("expected", program.expected);
}

Message about(std::string_view verb, const Case& test_case) {
  Message request(verb);
  return std::move(add_program(request, *test_case.torch));
}

/// For a request that runs no compiler, whose failure is no verdict.
Message require_ok(Message reply) {
  if (reply.kind() == to_string(Verdict::Unsupported)) unsupported("{}", reply.get(kText));
  if (reply.kind() == to_string(Verdict::Invalid)) reject("{}", reply.get(kText));
  if (reply.kind() != kOk) reject("in eager PyTorch, {}", reply.get(kText));
  return reply;
}

RunResult answer_in(const Message& reply) {
  if (reply.kind() == to_string(Verdict::Invalid)) reject("{}", reply.get(kText));
  RunResult result = result_in(reply);
  if (auto* failure = std::get_if<RunFailure>(&result)) {
    if (reply.has("aspect")) failure->aspect = reply.get("aspect");
    if (reply.has("call")) failure->call = std::stoul(reply.get("call"));
  }
  return result;
}

}  // namespace

Message TorchPrograms::ask(const Message& request, int64_t rounds) const {
  Message reply = worker_.ask(request, rounds * worker_.timeout());
  if (reply.kind() == kBroken) broken("in the PyTorch worker: " + reply.get(kText));
  return reply;
}

Case TorchPrograms::read(const Case& unread) const {
  return case_in(require_ok(ask(about("read", unread), kTimeLimitsToRead)), unread);
}

Case TorchPrograms::translate(const Case& graph_case) const {
  Message request("translate");
  request.add("model", program_json(graph_case.graph)).add_tensors(graph_case.graph.input_data());
  return case_in(require_ok(ask(request, kTimeLimitsToRead)), {.contract = graph_case.contract});
}

std::vector<std::optional<Case>> TorchPrograms::generate(std::span<const ProgramDraw> draws) const {
  Message request("generate");
  for (const auto& [seed, index, attempt, statements, mode] : draws)
    request.add("draw", json_line({seed, index, attempt, statements.value_or(0), mode}));
  const Message reply = ask(request);
  std::vector<std::optional<Case>> cases;
  if (reply.kind() != kOk) {
    // Eager PyTorch has died over one of them.
    for (size_t i = 0; i < draws.size(); ++i)
      cases.push_back(draws.size() == 1 ? std::nullopt : generate(draws.subspan(i, 1)).front());
    return cases;
  }
  for (std::string& bytes : reply.all("reading")) {
    const Message reading = Message::from_bytes(std::move(bytes));
    try {
      cases.push_back(reading.kind() == kOk ? std::optional(case_in(reading, {})) : std::nullopt);
    } catch (const UnsupportedError&) {
      cases.emplace_back();
    }
  }
  return cases;
}

std::optional<ProgramVariant> TorchPrograms::smaller(const Case& test_case,
                                                     int64_t position) const {
  // A variant that kills eager PyTorch hides those that are tried with it.
  constexpr int kMostDeaths = 64;
  for (int deaths = 0; deaths < kMostDeaths; ++position) {
    const Message reply = ask(about("shrink", test_case).add("position", std::to_string(position)),
                              kTimeLimitsToRead);
    if (reply.kind() == kNothing || reply.kind() == to_string(Verdict::Timeout)) break;
    if (reply.kind() != kOk) {
      ++deaths;
      continue;
    }
    position = std::stoll(reply.get("position"));
    try {
      return ProgramVariant{case_in(reply, test_case), position, reply.has("polish")};
    } catch (const UnsupportedError&) {
      continue;
    }
  }
  return std::nullopt;
}

RunResult TorchPrograms::run(const Case& test_case, const CompileOptions& options) const {
  const TorchProgram& program = *test_case.torch;
  Message request = about("run program", test_case);
  if (options.only != nullptr) request.add("only").add_each("part", *options.only);
  // A search's runs take the short cuts of a pack. Any other is just what a user would run.
  request.add_flag("quick", options.time_limit.has_value());
  const int64_t rounds =
      1 + (program.op_count * static_cast<int64_t>(program.calls) / kOpsPerTimeLimit);
  const Message reply = worker_.ask(request, rounds * options.at_most(worker_.timeout()));
  if (reply.kind() == kBroken) broken("in the PyTorch worker: " + reply.get(kText));
  return answer_in(reply);
}

std::vector<RunResult> TorchPrograms::run_together(std::span<const Case> cases) const {
  Message request("run together");
  for (const Case& test_case : cases) add_program(request, *test_case.torch);
  const Message reply = ask(request, 1 + (std::ssize(cases) / kProgramsPerTimeLimit));
  std::vector<RunResult> results;
  if (reply.kind() == kOk) {
    for (std::string& bytes : reply.all("answer"))
      results.push_back(answer_in(Message::from_bytes(std::move(bytes))));
  } else if (cases.size() <= 2) {
    results.assign(cases.size(), answer_in(reply));
  } else {
    results = run_together(cases.first(cases.size() / 2));
    std::ranges::move(run_together(cases.subspan(cases.size() / 2)), std::back_inserter(results));
  }
  return results;
}

Files TorchPrograms::reproducer(const Case& test_case, const Outcome& outcome) const {
  Json failure = {{"verdict", to_string(outcome.verdict)},
                  {"message", outcome.message},
                  {"aspect", outcome.aspect},
                  {"call", outcome.call.value_or(test_case.torch->calls - 1)},
                  {"is_eager", outcome.is_eager}};
  if (const auto& wrong = outcome.wrong) {
    failure["wrong"] = {{"output", wrong->output},
                        {"index", wrong->index},
                        {"actual", wrong->actual},
                        {"exact", wrong->exact},
                        {"permitted", wrong->permitted}};
  }
  const Message reply =
      ask(about("reproduce", test_case).add("failure", json_line(failure)), kTimeLimitsToRead);
  if (reply.kind() != kOk) return {};
  Files files{{"repro.py", reply.get("source")}};
  if (!test_case.torch->values.empty()) files["repro.pt"] = test_case.torch->values;
  return files;
}

TorchPrograms& torch_programs_of(Compiler& compiler) {
  if (compiler.torch() == nullptr)
    unsupported("this target takes no PyTorch program; choose inductor or torch:NAME");
  return *compiler.torch();
}

Case as_read(Case test_case, Compiler& compiler) {
  return is_unread(test_case) ? torch_programs_of(compiler).read(test_case) : std::move(test_case);
}

std::unique_ptr<Compiler> start_torch_reader() { return start_torch({.name = "torch:eager"}); }

}  // namespace tgauge
