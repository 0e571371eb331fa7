#include <algorithm>
#include <cmath>

#include "reduce/steps/steps.h"

namespace tgauge::reduction {
namespace {

bool try_attrs(Search& search, size_t position, const Attrs& attrs) {
  const Node* changed = &search.graph().nodes()[position];
  return search.attempt([&] {
    return rebuilt(search.graph(), {}, [&](const Node& node, const Call&) {
      return &node == changed ? Operation(node.op.def(), attrs) : node.op;
    });
  });
}

/// The attributes with one left out, or with one entry of a list made smaller.
std::vector<Attrs> simpler_attrs(const Attrs& attrs) {
  std::vector<Attrs> options;
  for (const auto& [name, value] : attrs) {
    options.emplace_back(attrs).erase(name);
    const auto* list = std::get_if<Ints>(&value);
    for (size_t i = 0; list != nullptr && i < list->size(); ++i) {
      for (const int64_t entry : {int64_t{0}, int64_t{1}, (*list)[i] / 2}) {
        if (entry != (*list)[i]) std::get<Ints>(options.emplace_back(attrs)[name])[i] = entry;
      }
    }
  }
  return options;
}

/// Sets the elements in [begin, end) to `simpler` of themselves, and leaves the others' bits alone.
Tensor changed(const Tensor& tensor, int64_t begin, int64_t end, double (*simpler)(double)) {
  std::vector<double> values;
  for (int64_t i = begin; i < end; ++i) values.push_back(simpler(tensor.real(i)));
  const Tensor part = Tensor::from_reals({tensor.dtype(), {end - begin}}, values);
  std::string bytes(tensor.bytes());
  bytes.replace(begin * byte_size(tensor.dtype()), part.bytes().size(), part.bytes());
  return {tensor.type(), std::move(bytes)};
}

constexpr std::array<double (*)(double), 4> kSimplerValues = {
    [](double) { return 0.0; },
    [](double) { return 1.0; },
    [](double x) { return x < 0 ? -1.0 : 2.0; },
    [](double x) { return std::isfinite(x) ? std::copysign(std::ceil(std::abs(x)), x) : 3; },
};

/// Finer ranges of a large tensor would take many checks for little gain.
constexpr int64_t kMostRanges = 16;

}  // namespace

void simplify_attrs(Search& search) {
  for (size_t position = 0; position < search.graph().nodes().size();) {
    const std::vector<Attrs> options = simpler_attrs(search.graph().nodes()[position].op.attrs());
    if (std::ranges::none_of(
            options, [&](const Attrs& attrs) { return try_attrs(search, position, attrs); }))
      ++position;
  }
}

void simplify_dtypes(Search& search) {
  for (const DType from : kNumbers.members()) {
    const DType to = is_float(from) ? DType::F32 : DType::I32;
    const auto convert = [&](ValueId, const Tensor& data) {
      return data.dtype() == from ? Tensor::from_reals({to, data.shape()}, data.reals()) : data;
    };
    if (from != to) search.attempt([&] { return rebuilt(search.graph(), convert); });
  }
}

void simplify_values(Search& search) {
  for (size_t leaf = 0; leaf < search.graph().leaves().size(); ++leaf) {
    const int64_t size = search.graph().data(search.graph().leaves()[leaf]).size();
    for (int64_t ranges = 1; ranges <= kMostRanges && ranges < 2 * size; ranges *= 2) {
      for (int64_t range = 0; range < ranges; ++range) {
        for (const auto simpler : kSimplerValues) {
          const ValueId wanted = search.graph().leaves()[leaf];
          const auto change = [&](ValueId id, const Tensor& data) {
            return id == wanted
                       ? changed(data, size * range / ranges, size * (range + 1) / ranges, simpler)
                       : data;
          };
          if (search.attempt([&] { return rebuilt(search.graph(), change); })) break;
        }
      }
    }
  }
}

void simplify_schedule(Search& search) {
  for (int level = 0; level < search.best().schedule.opt_level.value_or(0); ++level) {
    Case candidate = search.best();
    candidate.schedule.opt_level = level;
    search.attempt(std::move(candidate));
  }
}

}  // namespace tgauge::reduction
