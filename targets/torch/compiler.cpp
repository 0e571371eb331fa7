#include "targets/torch/compiler.h"

#include <algorithm>

#include "ir/base/error.h"
#include "targets/outside/python.h"
#include "targets/torch/programs.h"

namespace tgauge {
namespace {

constexpr Adapter kAdapter{.contract = "inductor",
                           .format = ProgramFormat::Translated,
                           .standalone_file = "peers/torch_graphs.py",
                           .culprit_without_parts = "eager"};

/// The worker's parts are the back ends up to the target, each of which does all that the one
/// before it does, and then Inductor's options, as "inductor: NAME".
constexpr std::string_view kOption = "inductor: ";

bool is_option(const std::string& part) { return part.starts_with(kOption); }

class TorchCompiler final : public PythonCompiler {
 public:
  TorchCompiler(const TargetOptions& options, const std::string& backend)
      : PythonCompiler(options, kAdapter, "adapters/pytorch.py", backend), programs_(worker()) {}

  TorchPrograms* torch() override { return &programs_; }

  RunOutput run_once(const Case& test_case, const CompileOptions& options) override {
    if (test_case.torch == nullptr) return PythonCompiler::run_once(test_case, options);
    return {programs_.run(test_case, options)};
  }

  Parts optional_parts(const Case& /*test_case*/) const override {
    Parts backends = capabilities().optional_parts;
    std::erase_if(backends, is_option);
    return backends;
  }

  Parts finer_parts(const Parts& needed) const override {
    Parts options;
    if (needed == Parts{"inductor"})
      std::ranges::copy_if(capabilities().optional_parts, std::back_inserter(options), is_option);
    return options;
  }

  std::string culprit(const Parts& needed) const override {
    if (needed.empty() || !is_option(needed.front())) return PythonCompiler::culprit(needed);
    std::vector<std::string> names;
    for (const std::string& part : needed) names.push_back(part.substr(kOption.size()));
    return std::string(kOption) + join(names, " + ");
  }

  Files reproducer(const Case& test_case, const Outcome& outcome) const override {
    if (test_case.torch == nullptr) return PythonCompiler::reproducer(test_case, outcome);
    return programs_.reproducer(test_case, outcome);
  }

 private:
  TorchPrograms programs_;
};

std::string backend_of(const TargetOptions& options) {
  std::string argument = options.argument();
  if (options.name.starts_with("inductor")) {
    require(argument.empty() || argument == "eager" || argument == "cuda",
            "unknown option {}; choose from eager, cuda", in_quotes(argument));
    return argument == "eager" ? argument : options.name;
  }
  require(!argument.empty(), "name a back end, as in torch:aot_eager or torch:FILE.py");
  if (!argument.ends_with(".py")) return argument;
  std::error_code ignored;
  require(fs::is_regular_file(argument, ignored), "there is no back end file {}",
          in_quotes(argument));
  return fs::absolute(argument);
}

}  // namespace

std::unique_ptr<Compiler> start_torch(const TargetOptions& options) {
  return std::make_unique<TorchCompiler>(options, backend_of(options));
}

}  // namespace tgauge
