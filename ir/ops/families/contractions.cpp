#include <cctype>
#include <cmath>
#include <map>
#include <numeric>

#include "ir/ops/disputes.h"
#include "ir/ops/families/rows.h"

namespace tgauge::ops {
namespace {

// Einsum

/// One character for each axis. The dims of an ellipsis get the codes from 1 up, from the back.
using Labels = std::string;

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

Labels labels_of(std::string term, int64_t ellipsis_rank) {
  const size_t dots = term.find("...");
  if (dots != Labels::npos) term.erase(dots, 3);
  require(std::ranges::all_of(term, [](unsigned char c) { return std::isalpha(c) != 0; }),
          R"(the equation may only have letters, commas, "..." and "->")");
  for (int64_t i = 1; i <= ellipsis_rank && dots != Labels::npos; ++i)
    term.insert(dots, 1, static_cast<char>(i));
  return term;
}

struct Equation {
  explicit Equation(const Call& call) {
    std::string text = call.op.choice("equation");
    std::erase(text, ' ');
    const size_t arrow = text.find("->");
    const std::string left = text.substr(0, arrow) + ",";
    require(std::ranges::count(left, ',') == call.count(), "the equation needs {}",
            counted(call.count(), "term"));
    int64_t ellipsis_rank = 0;
    for (size_t start = 0; start < left.size(); start = left.find(',', start) + 1) {
      const std::string term = left.substr(start, left.find(',', start) - start);
      const Shape& shape = call.shape(std::ssize(terms));
      const int64_t spare = std::ssize(shape) - std::ssize(labels_of(term, 0));
      ellipsis_rank = std::max(ellipsis_rank, spare);
      add_term(labels_of(term, spare), shape);
    }
    result = labels_of(arrow == Labels::npos ? implicit_result(left) : text.substr(arrow + 2),
                       ellipsis_rank);
    for (const char label : result) {
      require(lengths.contains(label) && std::ranges::count(result, label) == 1,
              "the result's labels must come from the operands, and once each");
    }
  }

  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(lengths.at(label));
    return shape;
  }

  std::vector<Labels> terms;
  Labels result;
  std::map<char, int64_t> lengths;
  bool stretches_letter = false;

 private:
  void add_term(const Labels& labels, const Shape& shape) {
    require(labels.size() == shape.size(), "term {} doesn't fit the rank {}", terms.size(),
            shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      require(shape[axis] == shape[labels.find(labels[axis])], "a diagonal needs equal dims");
      const auto [entry, is_new] = lengths.try_emplace(labels[axis], 1);
      int64_t& length = entry->second;
      if (std::isalpha(labels[axis]) != 0 && !is_new && length != shape[axis])
        stretches_letter = true;
      length = broadcast({length}, {shape[axis]}).front();
    }
    terms.push_back(labels);
  }

  std::string implicit_result(const std::string& left) const {
    std::string labels = "...";
    for (const auto& [label, length] : lengths) {
      if (std::ranges::count(left, label) == 1) labels += label;
    }
    return labels;
  }
};

struct Labelled {
  Wire values;
  Labels labels;

  /// With the axes in this order, which names them all.
  Wire arranged(const Labels& order) const {
    Ints perm;
    for (const char label : order) perm.push_back(static_cast<int64_t>(labels.find(label)));
    return perm.size() < 2 ? values : values.transpose(std::move(perm));
  }
};

Labels those_of(Labels labels, const std::function<bool(char)>& is_kept) {
  std::erase_if(labels, std::not_fn(is_kept));
  return labels;
}

Labelled without_diagonals(Labelled x) {
  for (auto axis = std::ssize(x.labels); axis-- > 0;) {
    const auto first = static_cast<int64_t>(x.labels.find(x.labels[axis]));
    if (first == axis) continue;
    const Wire paired = x.values.move_axis(axis, first + 1);
    Shape shape = paired.shape();
    const int64_t length = shape[first];
    shape.erase(shape.begin() + first);
    shape[first] *= length;
    x.values = paired.reshape(shape).gather(
        first, paired.positions(length) * static_cast<double>(length + 1));
    x.labels.erase(axis, 1);
  }
  return x;
}

/// Sums over the axes that nothing later needs.
Labelled narrowed(const Labelled& x, const Labels& needed) {
  Ints axes;
  for (int64_t axis = 0; axis < std::ssize(x.labels); ++axis) {
    if (!has(needed, x.labels[axis])) axes.push_back(axis);
  }
  if (axes.empty()) return x;
  return {x.values.reduce(Op::ReduceSum, axes, false),
          those_of(x.labels, [&](char label) { return has(needed, label); })};
}

Labelled contracted(const Equation& equation, const Labelled& a, const Labelled& b,
                    const Labels& needed) {
  const Labels batch =
      those_of(a.labels, [&](char c) { return has(b.labels, c) && has(needed, c); });
  const Labels depth =
      those_of(a.labels, [&](char c) { return has(b.labels, c) && !has(needed, c); });
  const Labels rows = those_of(a.labels, [&](char c) { return !has(b.labels, c); });
  const Labels columns = those_of(b.labels, [&](char c) { return !has(a.labels, c); });
  const auto size = [&](const Labels& labels) { return element_count(equation.shape_of(labels)); };
  const Wire left =
      a.arranged(batch + rows + depth).reshape({size(batch), size(rows), size(depth)});
  const Wire right =
      b.arranged(batch + depth + columns).reshape({size(batch), size(depth), size(columns)});
  const Labels labels = batch + rows + columns;
  return {left.matmul(right).reshape(equation.shape_of(labels)), labels};
}

Wires expand_einsum(const Expansion& in) {
  const Equation equation(in);
  Labelled total;
  for (int64_t i = 0; i < in.count(); ++i) {
    const Labels needed =
        std::accumulate(equation.terms.begin() + i + 1, equation.terms.end(), equation.result);
    Labelled next = without_diagonals({in[i], equation.terms[i]});
    next.values = next.values.expand(equation.shape_of(next.labels));
    next = narrowed(next, needed + total.labels);
    total = i == 0 ? next : narrowed(contracted(equation, total, next, needed), needed);
  }
  return {total.arranged(equation.result)};
}

double einsum_work(const Call& call, const Types& /*results*/) {
  double work = 1;
  for (const auto& [label, length] : Equation(call).lengths) work *= static_cast<double>(length);
  return work;
}

// GroupedMatMul

Types grouped_type(const Call& call) {
  for (const int64_t operand : {0, 2}) require_exact_rank(call, operand, 2);
  require_exact_rank(call, 1, 3);
  require_like_first(call, {1, 3});
  require_dtype(call, 2, kIndices);
  const bool is_transposed = call.op.integer("transB") != 0;
  const int64_t columns = call.shape(1)[is_transposed ? 1 : 2];
  require_shape(call, 0, {call.shape(2)[0], call.shape(1)[is_transposed ? 2 : 1]});
  require_shape(call, 3, {call.shape(1)[0], columns});
  limit_expansion({call.shape()[0], call.shape(1)[0], columns});
  return {{call.dtype(), {call.shape(2)[0], call.shape(2)[1], columns}}};
}

Wires expand_grouped(const Expansion& in) {
  const Wire groups = provided_zero(in[2], at_most(in[2], 0).cast(DType::I64));
  const Wire all =
      in[0].matmul(in.op.integer("transB") != 0 ? in[1].flipped() : in[1]).move_axis(0, 1);
  const Wire chosen = groups.then(Op::Unsqueeze, {}, {{"axes", Ints{2}}}).expand(in.result().shape);
  return {plus_any(all, in[3]).then(Op::GatherElements, {chosen}, {{"axis", 1}})};
}

// Det

Types determinant_type(const Call& call) {
  constexpr int64_t kLargest = 7;
  require_rank(call, 2);
  const Shape& shape = call.shape();
  require(shape.back() == shape[shape.size() - 2], "its matrices must be square");
  if (shape.back() == 0 || shape.back() > kLargest)
    unsupported("a determinant of {} rows is not supported; the limit is {}", shape.back(),
                kLargest);
  return {{call.dtype(), {shape.begin(), shape.end() - 2}}};
}

/// Leibniz's formula. Elimination mixes the rows, so its error goes with the largest of them.
Wires expand_determinant(const Expansion& in) {
  const int64_t size = in.shape().back();
  Ints elements;
  Reals signs;
  Ints order = count_up(0, size);
  do {
    signs.push_back(1);
    for (int64_t row = 0; row < size; ++row) {
      elements.push_back((row * size) + order[row]);
      for (int64_t above = 0; above < row; ++above)
        signs.back() *= order[above] > order[row] ? -1 : 1;
    }
  } while (std::ranges::next_permutation(order).found);
  const Wire x = in[0].reshape({in.result().size(), size * size});
  const Wire terms = x.gather(1, x.integers(elements).reshape({std::ssize(signs), size}))
                         .reduce(Op::ReduceProd, {2}, false);
  const Wire sum =
      (terms * x.numbers({std::ssize(signs)}, signs)).reduce(Op::ReduceSum, {1}, false);
  const Wire scale = x.reshape({in.result().size(), size, size})
                         .reduce(Op::ReduceL1, {1}, false)
                         .reduce(Op::ReduceProd, {1}, false);
  const double share = 4 * static_cast<double>(size) * float_format(in.dtype()).unit_roundoff;
  return {give_or_take(sum, scale * share).reshape(in.result().shape)};
}

}  // namespace

Rows contractions() {
  return {
      {.id = Op::Einsum,
       .operands = {1, Arity::kAny},
       .dtypes = {{12, kIeeeFloats | kLongIntegers}, {28, kBf16}},
       .attrs = {AttrSpec{"equation", AttrKind::Text}.needed()},
       .infer = [](const Call& call) -> Types {
         require_same_dtype(call);
         const Equation equation(call);
         return {{call.dtype(), equation.shape_of(equation.result)}};
       },
       .expand = expand_einsum,
       .work = einsum_work,
       .lacked_dtypes = kIntegers - kLongIntegers,
       .overflow = Overflow::Wraps},
      {.id = Op::GroupedMatMul,
       .operands = {3, 4},
       .dtypes = floats(29),
       .attrs = {int_attr("transB", 0)},
       .infer = grouped_type,
       .expand = expand_grouped,
       .work = matmul_work,
       .auxiliary_operands = {2}},
      {.id = Op::Det,
       .dtypes = floats(11, 22),
       .infer = determinant_type,
       .expand = expand_determinant},
  };
}

}  // namespace tgauge::ops

bool tgauge::stretches_letter(const Call& einsum) { return ops::Equation(einsum).stretches_letter; }
