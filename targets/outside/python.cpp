#include "targets/outside/python.h"

#include <cstdlib>

#include "ir/base/error.h"
#include "ir/base/limits.h"
#include "ir/onnx/export.h"
#include "targets/checkout.h"
#include "targets/outside/python_files.h"
#include "targets/outside/reproducer.h"
#include "targets/worker/messages.h"

namespace tgauge {
namespace {

std::string interpreter() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value != nullptr ? value : "");
  };
  if (std::string chosen = variable("TGAUGE_PYTHON"); !chosen.empty()) return chosen;
  if (const std::string active = variable("VIRTUAL_ENV"); !active.empty())
    return active + "/bin/python";
  std::error_code ignored;
  if (const auto venv = checkout_venv(); venv && fs::exists(*venv / "bin/python", ignored))
    return *venv / "bin/python";
  return "python3";
}

}  // namespace

PythonTarget::PythonTarget(const TargetOptions& options, const fs::path& adapter,
                           const std::string& adapter_options, std::string_view contract)
    : adapter_(adapter),
      adapter_options_(adapter_options),
      contract_(contract_named(contract)),
      worker_(Command::under(options, {interpreter(), "-B", scripts_.path() / "host.py",
                                       scripts_.path() / adapter, adapter_options}),
              options.timeout) {
  for (const auto& [path, text] : python_files()) write_file(scripts_.path() / path, text);
  revision_ = adapter.is_absolute() ? read_file(adapter, limits::kJsonBytes)
                                    : standalone_source(adapter.string());
  const Frame greeting = worker_.start();
  if (greeting.size() < 2) return;
  version_ = printable(greeting.front());
  revision_ += greeting[1];
  parts_.assign(greeting.begin() + 2, greeting.end());
}

RunResult PythonTarget::run(const Case& subject, const Contract& /*contract*/) {
  return ask("run", subject);
}

std::optional<RunResult> PythonTarget::compile(const Case& subject, const Contract& /*contract*/) {
  return ask(kCompileVerb, subject);
}

RunResult PythonTarget::run_compiled(const Case& subject, const Contract& /*contract*/) {
  return ask(kAgainVerb, subject);
}

bool PythonTarget::supports(const Case& subject) {
  const RunResult result = ask("probe", subject);
  const auto* failure = std::get_if<RunFailure>(&result);
  return failure == nullptr || failure->verdict != Verdict::Unsupported;
}

RunResult PythonTarget::run_only(const Case& subject, const Contract& /*contract*/,
                                 const Parts& kept) {
  std::string verb = "only";
  for (const std::string& part : kept) verb += "\n" + part;
  return ask(verb, subject);
}

std::string PythonTarget::culprit(const Parts& needed) const {
  return needed.empty() && !parts_.empty() ? "no optional part" : join(needed, " + ");
}

Files PythonTarget::reproducer(const Case& subject, const Outcome& outcome) const {
  Harness harness{.compiler = "compile", .model = program(subject), .timeout = worker_.timeout()};
  if (adapter_.is_absolute()) {
    harness.source = standalone_source("harnesses/adapter.py");
    harness.compiler = "through(" + python_literal(adapter_) + ")";
  } else {
    harness.source = standalone_source(standalone_adapter().string());
  }
  if (!adapter_options_.empty())
    harness.source += "\n\nconfigure(" + python_literal(adapter_options_) + ")\n";
  return {{"repro.py", reproducer_script(harness, subject, outcome)}};
}

std::string PythonTarget::program(const Case& subject) const {
  return subject.onnx_source ? *subject.onnx_source : model_bytes(subject);
}

RunResult PythonTarget::ask(std::string_view verb, const Case& subject) {
  Frame request{std::string(verb), program(subject)};
  const std::vector<std::string> names = value_names(subject.graph);
  for (const ValueId id : subject.graph.inputs()) {
    request.push_back(names[index_of(id)]);
    append_tensor(request, subject.graph.data(id));
  }
  return worker_.ask(request, time_limit(worker_.timeout()));
}

std::unique_ptr<Target> make_python_target(const TargetOptions& options) {
  const std::string adapter = options.argument();
  std::error_code ignored;
  require(fs::is_regular_file(adapter, ignored),
          "there is no adapter file {}; write the target as python:FILE.py", in_quotes(adapter));
  return std::make_unique<PythonTarget>(options, fs::absolute(adapter), "", "portable");
}

}  // namespace tgauge
