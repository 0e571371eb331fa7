#include "reports/junit.h"

namespace tgauge {
namespace {

using html::element;
using html::Markup;

/// CI servers show a message in one row, and some parsers refuse very long text.
constexpr size_t kLongestMessage = 300;
constexpr size_t kLongestDetails = 50'000;

std::string seconds_text(double seconds) { return fmt::format("{:.3f}", seconds); }

std::string message_of(const Replay& replay) {
  if (replay.expected != nullptr && replay.standing() != Standing::Invalid)
    return expectation_text(replay);
  const Outcome& outcome = replay.report.outcome;
  return fmt::format("{}: {}", to_string(outcome.verdict),
                     outcome.message.substr(0, outcome.message.find('\n')));
}

/// GitLab shows only this, so it starts with the message.
std::string details_of(const Replay& replay, const std::string& message) {
  const std::string text = check_text(replay.report, Style(stdout));
  // Only the first line can have colours, and it says nothing new.
  return html::shortened(message + text.substr(text.find('\n')), kLongestDetails);
}

Markup property(std::string_view name, std::string_view value) {
  return value.empty() ? Markup() : element("property", {{"name", name}, {"value", value}});
}

}  // namespace

JUnitReport::JUnitReport(const TargetSetup& setup)
    : suite_(setup.target + (setup.fault.empty() ? "" : " with " + setup.fault)) {}

void JUnitReport::add(const Replay& replay) {
  const Standing standing = replay.standing();
  if (standing == Standing::Passed) return add_test(replay.name, replay.seconds, {});
  const std::string message = html::shortened(message_of(replay), kLongestMessage);
  const auto add_as = [&](html::Tag tag, int64_t& count) {
    ++count;
    add_test(replay.name, replay.seconds,
             element(tag, {{"type", to_string(standing)}, {"message", message}},
                     details_of(replay, message)));
  };
  if (is_surprise(standing)) return add_as("failure", failures_);
  standing == Standing::Invalid ? add_as("error", errors_) : add_as("skipped", skipped_);
}

void JUnitReport::add_error(const std::string& name, const std::string& message) {
  ++errors_;
  add_test(name, 0, element("error", {{"message", message}}, message));
}

void JUnitReport::add_test(const std::string& name, double seconds, const Markup& result) {
  ++count_;
  seconds_ += seconds;
  tests_ += element(
      "testcase", {{"classname", suite_}, {"name", name}, {"time", seconds_text(seconds)}}, result);
  tests_ += "\n";
}

std::string JUnitReport::xml() const {
  const Markup properties = element("properties", property("tgauge", product_version()),
                                    property("target-version", version_));
  const Markup suite = element("testsuite",
                               {{"name", suite_},
                                {"tests", count_},
                                {"failures", failures_},
                                {"errors", errors_},
                                {"skipped", skipped_},
                                {"time", seconds_text(seconds_)}},
                               "\n", properties, "\n", tests_);
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" +
         element("testsuites", "\n", suite, "\n").source() + "\n";
}

}  // namespace tgauge
