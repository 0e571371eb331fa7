#include <algorithm>
#include <cmath>

#include "ir/base/error.h"
#include "ir/ops/geometry.h"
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

bool convolves(const Operation& op) { return op.def().primitive == Op::Conv; }

Attrs with_explicit_pads(const Call& call) {
  const Window window = convolves(call.op) ? conv_window(call.op, call.shape(0), call.shape(1))
                                           : pool_window(call.op, call.shape());
  Ints pads = window.each(&WindowAxis::pad_before);
  for (const WindowAxis& axis : window.axes) pads.push_back(axis.pad_after);
  Attrs attrs = call.op.attrs();
  attrs.erase("auto_pad");
  attrs["pads"] = pads;
  return attrs;
}

/// The attributes with one left out, or with one entry of a list made smaller.
std::vector<Attrs> simpler_attrs(const Call& call) {
  const Attrs& attrs = call.op.attrs();
  std::vector<Attrs> options;
  if (call.op.has("auto_pad") &&
      (convolves(call.op) || call.op.is_any({Op::MaxPool, Op::AveragePool})))
    options.push_back(with_explicit_pads(call));
  if (call.op.is(Op::Resize) && call.op.has("scales") && !call.op.has("axes")) {
    options.emplace_back(attrs).erase("scales");
    options.back()["sizes"] = infer_types(call).front().shape;
  }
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

/// Stores a Gemm's operand the other way round, so that the flag which transposes it can go.
bool try_without_transposing(Search& search, size_t position, int operand) {
  const Graph& graph = search.graph();
  const Node& gemm = graph.nodes()[position];
  const std::string flag = operand == 0 ? "transA" : "transB";
  if (!gemm.op.is(Op::Gemm) || !gemm.op.flag(flag) ||
      graph.producer(gemm.operands[operand]) != nullptr)
    return false;
  const auto transposed = [&](ValueId id, const Tensor& data) {
    if (id != gemm.operands[operand]) return data;
    const int64_t rows = data.shape()[0];
    const int64_t columns = data.shape()[1];
    Ints positions = count_up(0, data.size());
    for (int64_t& i : positions) i = (i % rows * columns) + (i / rows);
    return data.picked({columns, rows}, positions);
  };
  Attrs attrs = gemm.op.attrs();
  attrs.erase(flag);
  return search.attempt([&] {
    return rebuilt(graph, transposed, [&](const Node& node, const Call&) {
      return &node == &gemm ? Operation(Op::Gemm, attrs) : node.op;
    });
  });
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

/// An exponent of 2 or a factor of 0.5 is part of a pattern. With another number, an optimiser that
/// never looks at it would be wrong for a new reason.
bool is_part_of_pattern(const Graph& graph, ValueId id) {
  const Tensor* data = graph.constant(id);
  if (data == nullptr || data->size() != 1 || graph.nodes().size() == 1) return false;
  return std::ranges::count(std::array{0.5, 1.0, 2.0, 3.0}, std::abs(data->real(0))) > 0;
}

/// A scale of zero is no quantisation at all.
bool is_scale(const Graph& graph, ValueId id) {
  return is_float(graph.type(id).dtype) &&
         std::ranges::any_of(graph.nodes(), [&](const Node& node) {
           return node.op.def().family == Family::Quantised && node.operands.front() != id &&
                  std::ranges::count(node.operands, id) > 0;
         });
}

bool try_dtype(Search& search, DType from, DType to) {
  const auto convert = [&](ValueId, const Tensor& data) {
    if (data.dtype() != from) return data;
    std::vector<double> values = data.reals();
    const auto fits = [&](double x) { return is_float(to) || std::abs(x) < 0x1p31; };
    require(std::ranges::all_of(values, fits), "a value doesn't fit");
    return Tensor::from_reals({to, data.shape()}, values);
  };
  const auto retarget = [&](const Node& node, const Call&) {
    if (node.op.is(Op::Loops)) return with_dtype(node.op, from, to);
    if (!node.op.is(Op::Cast) || node.op.dtype("to") != from) return node.op;
    return Operation(Op::Cast, {{"to", std::string(to_string(to))}});
  };
  return search.attempt([&] { return rebuilt(search.graph(), convert, retarget); });
}

}  // namespace

void simplify_attrs(Search& search) {
  for (size_t position = 0; position < search.graph().nodes().size();) {
    const std::vector<Attrs> options =
        simpler_attrs(search.graph().call(search.graph().nodes()[position]));
    if (std::ranges::none_of(
            options, [&](const Attrs& attrs) { return try_attrs(search, position, attrs); }) &&
        !try_without_transposing(search, position, 0) &&
        !try_without_transposing(search, position, 1))
      ++position;
  }
}

void free_constants(Search& search) {
  if (!search.options().frees_constants) return;
  for (size_t position = search.graph().constants().size(); position-- > 0;) {
    search.attempt([&] {
      const Graph& graph = search.graph();
      require(position < graph.constants().size(), "the constant has gone");
      const ValueId id = graph.constants()[position];
      require(graph.type(id).rank() > 0, "a scalar is part of a pattern");
      Rewriter rewriter(graph);
      rewriter.replace(id, rewriter.builder().input(graph.data(id), graph.value(id).name));
      for (const Node& node : graph.nodes()) rewriter.copy(node);
      return std::move(rewriter).finish();
    });
  }
}

void simplify_dtypes(Search& search) {
  for (const DType from : kNumbers.members()) {
    if (from != DType::F32 && !try_dtype(search, from, DType::F32) && !is_float(from))
      try_dtype(search, from, DType::I32);
  }
}

void simplify_values(Search& search) {
  for (size_t leaf = 0; leaf < search.graph().leaves().size(); ++leaf) {
    if (is_part_of_pattern(search.graph(), search.graph().leaves()[leaf])) continue;
    const bool avoids_zero = is_scale(search.graph(), search.graph().leaves()[leaf]);
    const int64_t size = search.graph().data(search.graph().leaves()[leaf]).size();
    for (int64_t ranges = 1; ranges <= kMostRanges && ranges < 2 * size; ranges *= 2) {
      for (int64_t range = 0; range < ranges; ++range) {
        for (const auto simpler : std::span(kSimplerValues).subspan(avoids_zero ? 1 : 0)) {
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
    search.attempt(std::move(candidate), Values::Kept);
    search.settle();
  }
  const auto shorten = [&](auto list) {
    remove_in_chunks([&] { return std::ssize(search.best().schedule.*list); },
                     [&](int64_t begin, int64_t end) {
                       Case candidate = search.best();
                       auto& entries = candidate.schedule.*list;
                       entries.erase(entries.begin() + begin, entries.begin() + end);
                       search.attempt(std::move(candidate), Values::Kept);
                     });
  };
  shorten(&Schedule::passes);
  shorten(&Schedule::steps);
}

}  // namespace tgauge::reduction
