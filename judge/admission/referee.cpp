#include "judge/admission/referee.h"

#include <nlohmann/json.hpp>

#include "judge/admission/admission.h"
#include "targets/worker/serve.h"

namespace tgauge::judge {
namespace {

constexpr const char* kRefused = "refused";

Frame rule_on(const Frame& request) {
  const Json json = parse_json(request.at(0));
  const Admission rules = read_rules(JsonView(json), {}).admission;
  const uint64_t seed = std::stoull(request.at(1));
  const std::string& which = request.at(3);
  try {
    return encode_admitted(request.at(2) == "file"
                               ? admit_file(which, rules, seed)
                               : admit_generated(std::stoull(which), rules, seed));
  } catch (const UnsupportedError& error) {
    return {kRefused,
            fmt::format("the judge doesn't support this: {}; `tgauge list ops` shows what it does",
                        error.what())};
  } catch (const std::bad_alloc&) {
    return {kRefused, "reading it takes more memory than the rules allow; use smaller shapes"};
  } catch (const std::runtime_error& error) {
    return {kRefused, error.what()};
  } catch (const std::logic_error& error) {
    // One case must not end a contest.
    return {kRefused, fmt::format("the judge failed on it; please report this to Tensorgauge: {}",
                                  error.what())};
  }
}

Command referee_command(const Caps& caps, const Environment& environment) {
  const TargetOptions options = caps.as_options(environment);
  return Command::under(options, {options.worker_program, std::string(Referee::kCommand)});
}

}  // namespace

int Referee::serve() {
  return serve_requests([] { return rule_on; });
}

Referee::Referee(const Rules& rules, uint64_t seed, const Environment& environment)
    : rules_(json_line(admission_json(rules.admission))),
      seed_(seed),
      worker_(referee_command(rules.reference, environment), rules.reference.time) {}

Ruling Referee::ask(const std::string& kind, const std::string& which) {
  const auto reply =
      worker_.converse({rules_, std::to_string(seed_), kind, which}, worker_.timeout());
  if (const auto* failure = std::get_if<RunFailure>(&reply))
    return Refusal{fmt::format(
        "the reference couldn't finish it within the rules' caps, so make it smaller: {}",
        failure->message)};
  const auto& frame = std::get<Frame>(reply);
  if (frame.at(0) == kRefused) return Refusal{frame.at(1)};
  return decode_admitted(frame);
}

}  // namespace tgauge::judge
