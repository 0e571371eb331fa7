#include "check/observation.h"

#include "ir/base/error.h"
#include "ir/graph/builder.h"
#include "ir/onnx/declarations.h"
#include "targets/run_error.h"
#include "targets/table.h"

namespace tgauge {
namespace {

std::string no_values(const RunFailure& failure) {
  return fmt::format("no compiler gave values to go on from ({}: {})", to_string(failure.verdict),
                     failure.message.substr(0, failure.message.find('\n')));
}

std::vector<Tensor> run_model(Compiler& compiler, const std::string& model,
                              const std::vector<NamedTensor>& inputs, int outputs) {
  // The target takes the model from its bytes, so the graph only has to match them at its ends.
  Builder builder;
  for (const auto& [name, data] : inputs) builder.input(data, name);
  const ValueId placeholder = builder.constant(Tensor::scalar(DType::F32, 0));
  const Case probe{.graph = std::move(builder).finish(ValueIds(outputs, placeholder)),
                   .onnx_source = std::make_shared<const std::string>(model)};
  RunResult result = compiler.answer(probe);
  if (const auto* failure = std::get_if<RunFailure>(&result)) {
    if (is_finding(failure->verdict)) throw RunError(failure->verdict, failure->message);
    throw UnsupportedError(no_values(*failure));
  }
  auto& answer = std::get<std::vector<Tensor>>(result);
  if (std::ssize(answer) != outputs) {
    throw RunError(Verdict::Mismatch, fmt::format("the answer has {}, but the graph has {}",
                                                  counted(std::ssize(answer), "output"), outputs));
  }
  return std::move(answer);
}

/// Nothing, if ONNX Runtime is absent or has no results either.
std::optional<Imported> import_on_stand_in(const ModelImport& import) {
  try {
    return import(observe_on_onnxruntime);
  } catch (const UnsupportedError&) {
    return std::nullopt;
  } catch (const RunError& error) {
    // We can't verify a node that we can't read, so ONNX Runtime's objection may well be right.
    if (error.verdict == Verdict::CompileError) throw UnsupportedError(no_values(error.failure()));
    return std::nullopt;
  }
}

/// Throws `RunError` if the target fails on the user's own model, and not only on our cut of it.
void run_whole(const fs::path& path, const Observer& target,
               const std::vector<NamedTensor>& inputs) {
  const std::string model = self_contained_model(path);
  const int outputs = output_count(model);
  if (const auto problem = contradicted_declaration(model, target(model, inputs, outputs)))
    throw RunError(Verdict::Mismatch, *problem);
}

}  // namespace

std::vector<Tensor> observe_on_onnxruntime(const std::string& model,
                                           const std::vector<NamedTensor>& inputs, int outputs) {
  std::unique_ptr<Compiler> runtime;
  try {
    runtime = make_compiler({.name = "onnxruntime:none"});
  } catch (const InputError&) {
    unsupported(
        "no compiler gave values to go on from; `./dev peers onnxruntime` or `pip install "
        "onnxruntime` installs one");
  }
  return run_model(*runtime, model, inputs, outputs);
}

Observer observer_on(Compiler& compiler) {
  if (!compiler.capabilities().reads_onnx) return nullptr;
  return [&compiler](const std::string& model, const std::vector<NamedTensor>& inputs,
                     int outputs) { return run_model(compiler, model, inputs, outputs); };
}

Imported import_observing(const fs::path& model, const Observer& target,
                          const ModelImport& import) {
  if (!target) return import(nullptr);
  std::optional<std::vector<NamedTensor>> inputs;
  try {
    return import([&](const std::string& part, const std::vector<NamedTensor>& given, int outputs) {
      inputs = given;
      return target(part, given, outputs);
    });
  } catch (const RunError& failure) {
    if (std::optional<Imported> imported = import_on_stand_in(import)) return std::move(*imported);
    run_whole(model, target, *inputs);
    throw UnsupportedError(no_values(failure.failure()));
  } catch (const InputError&) {
    if (!inputs) throw;
    if (std::optional<Imported> imported = import_on_stand_in(import)) return std::move(*imported);
    try {
      run_whole(model, target, *inputs);
    } catch (const RunError& failure) {
      // Any other failure may be the compiler's just objection to a malformed model.
      if (failure.verdict == Verdict::Mismatch) throw;
    }
    throw;
  }
}

}  // namespace tgauge
