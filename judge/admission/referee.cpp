#include "judge/admission/referee.h"

#include <nlohmann/json.hpp>

#include "judge/admission/admission.h"
#include "targets/worker/serve.h"

namespace tgauge::judge {
namespace {

constexpr const char* kRefused = "refused";

Message refusal(const std::string& reason) {
  return std::move(Message(kRefused).add(kText, reason));
}

Message rule_on(const Message& request) {
  const Json json = parse_json(request.get("rules"));
  const Admission rules = read_rules(JsonView(json), {}).admission;
  const uint64_t seed = std::stoull(request.get("seed"));
  const std::string& which = request.get("which");
  try {
    const Admitted admitted = request.kind() == "file"
                                  ? admit_file(which, rules, seed)
                                  : admit_generated(std::stoull(which), rules, seed);
    return encode_admitted(admitted);
  } catch (const UnsupportedError& error) {
    return refusal(fmt::format(
        "the judge doesn't support this: {}; `tgauge list ops` shows what it does", error.what()));
  } catch (const std::bad_alloc&) {
    return refusal("reading it takes more memory than the rules allow; use smaller shapes");
  } catch (const std::runtime_error& error) {
    return refusal(error.what());
  } catch (const std::logic_error& error) {
    // One case must not end a contest.
    return refusal(
        fmt::format("the judge failed on it; please report this to Tensorgauge: {}", error.what()));
  }
}

struct Admitter final : Responder {
  Message reply_to(const Message& request) override { return rule_on(request); }
};

Command referee_command(const Caps& caps, const Environment& environment) {
  const TargetOptions options = caps.as_options(environment);
  return Command::under(options, {kThisProgram, std::string(Referee::kCommand)});
}

}  // namespace

int Referee::serve() {
  return serve_requests([] { return std::make_unique<Admitter>(); });
}

Referee::Referee(const Rules& rules, uint64_t seed, const Environment& environment)
    : rules_(json_line(admission_json(rules.admission))),
      seed_(seed),
      worker_(referee_command(rules.reference, environment), rules.reference.time) {}

Ruling Referee::ask(const std::string& kind, const std::string& which) {
  Message request(kind);
  request.add("rules", rules_).add("seed", std::to_string(seed_)).add("which", which);
  worker_.replace_if_old();
  const Message reply = worker_.ask(request);
  if (reply.kind() == kOk) return decode_admitted(reply);
  if (reply.kind() == kRefused) return Refusal{reply.get(kText)};
  return Refusal{
      fmt::format("the reference couldn't finish it within the rules' caps, so make it smaller: {}",
                  reply.get(kText))};
}

}  // namespace tgauge::judge
