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

std::string field_of(bool flag) { return flag ? "yes" : ""; }

}  // namespace

std::pair<int64_t, int64_t> count_decided(const Expectations& expected) {
  std::pair<int64_t, int64_t> counts;
  for (const Expectation& output : expected) {
    counts.first += output.count_decided();
    counts.second += output.size();
  }
  return counts;
}

Frame encode_admitted(const Admitted& admitted) {
  Frame frame{admitted.identity, admitted.key, admitted.note, field_of(admitted.can_be_timed)};
  for (const auto& [subject, expected] : admitted.sets) {
    frame.push_back(case_text(subject, Reader::Program));
    for (const Expectation& output : expected)
      frame.insert(frame.end(), {bytes_of(output.floats), bytes_of(output.ints),
                                 field_of(output.involves_specials)});
  }
  return frame;
}

Admitted decode_admitted(const Frame& frame) {
  size_t position = 0;
  const auto next = [&]() -> const std::string& { return frame.at(position++); };
  Admitted admitted{next(), next(), next(), !next().empty()};
  while (position < frame.size()) {
    auto& [subject, expected] = admitted.sets.emplace_back(parse_case(next()));
    for (const ValueId id : subject.graph.outputs()) {
      Expectation& output = expected.emplace_back(subject.graph.type(id));
      fill_from(next(), output.floats);
      fill_from(next(), output.ints);
      output.involves_specials = !next().empty();
    }
  }
  return admitted;
}

}  // namespace tgauge::judge
