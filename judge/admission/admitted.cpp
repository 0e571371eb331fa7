#include "judge/admission/admitted.h"

#include <cstring>

#include "ir/json/case_json.h"

namespace tgauge::judge {
namespace {

template <class Element>
std::string bytes_of(const std::vector<Element>& elements) {
  static_assert(std::is_trivially_copyable_v<Element>);
  return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(Element)};
}

template <class Element>
void fill_from(const std::string& bytes, std::vector<Element>& elements) {
  elements.resize(bytes.size() / sizeof(Element));
  if (!elements.empty())
    std::memcpy(elements.data(), bytes.data(), elements.size() * sizeof(Element));
}

std::string encode_output(const Expectation& output) {
  return Message("output")
      .add("floats", bytes_of(output.floats))
      .add("ints", bytes_of(output.ints))
      .add_flag("specials", output.involves_specials)
      .bytes();
}

Expectations decode_outputs(const Graph& graph, const Message& run) {
  Expectations expected;
  for (std::string& bytes : run.all("output")) {
    const Message fields = Message::from_bytes(std::move(bytes));
    const TensorType& type = graph.type(graph.outputs().at(expected.size()));
    Expectation& output = expected.emplace_back(type);
    fill_from(fields.get("floats"), output.floats);
    fill_from(fields.get("ints"), output.ints);
    output.involves_specials = fields.has("specials");
  }
  return expected;
}

}  // namespace

std::pair<int64_t, int64_t> count_decided(const Expectations& expected) {
  std::pair<int64_t, int64_t> counts;
  for (const Expectation& output : expected) {
    counts.first += output.count_decided();
    counts.second += output.size();
  }
  return counts;
}

Message encode_admitted(const Admitted& admitted) {
  Message reply(kOk);
  reply.add("identity", admitted.identity)
      .add("key", admitted.key)
      .add("note", admitted.note)
      .add_flag("timed", admitted.can_be_timed)
      .add("case", case_text(admitted.with_only_run(0), Reader::Program));
  for (size_t number = 0; number < admitted.test_case.run_count(); ++number) {
    Message run("run");
    // The text of the case has the first run's inputs.
    if (number > 0) run.add_tensors(admitted.test_case.run(number).inputs);
    for (const Expectation& output : admitted.expected[number])
      run.add("output", encode_output(output));
    reply.add("run", run.bytes());
  }
  return reply;
}

Admitted decode_admitted(const Message& reply) {
  Admitted admitted{reply.get("identity"), reply.get("key"), reply.get("note"), reply.has("timed"),
                    parse_case(reply.get("case"))};
  for (std::string& bytes : reply.all("run")) {
    const Message run = Message::from_bytes(std::move(bytes));
    if (!admitted.expected.empty()) admitted.test_case.later_runs.push_back({run.tensors()});
    admitted.expected.push_back(decode_outputs(admitted.test_case.graph, run));
  }
  return admitted;
}

}  // namespace tgauge::judge
