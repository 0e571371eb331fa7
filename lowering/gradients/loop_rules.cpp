#include <fmt/format.h>

#include <algorithm>

#include "ir/base/text.h"
#include "ir/ops/geometry.h"
#include "ir/routine/text.h"
#include "lowering/gradients/rules.h"

namespace tgauge::gradients {
namespace {

/// The text of a loop program of one result, y.
class Source {
 public:
  Source(const Wires& operands, const Wire& result) : operands_(operands) {
    for (size_t k = 0; k < operands.size(); ++k)
      line(fmt::format("in x{}: {}", k, to_string(operands[k].type())));
    line("out y: " + to_string(result.type()));
  }

  void line(const std::string& text) { text_ += std::string(depth_, ' ') + text + "\n"; }

  void open(const std::string& heading) {
    line(heading + ":");
    ++depth_;
  }

  void loop(const std::string& counter, int64_t count) {
    open(fmt::format("for {} in range({})", counter, count));
  }

  void close(size_t blocks) { depth_ -= blocks; }

  /// The gradients by the operands. The first ones are those that `varies` tells of.
  Wires pull_back(const std::vector<bool>& varies, const Wire& gradient, Fault fault) const {
    Ids varying;
    std::map<size_t, Wire> given;
    for (size_t k = 0; k < operands_.size(); ++k) {
      if (varies[k]) varying.push_back(k);
      given[k] = operands_[k];
    }
    const size_t result = operands_.size();
    const Passes passes =
        differentiated(routine::parse(text_), varying, {result}, Store::None, fault);
    for (const auto& [id, seed] : passes.seeds) given[seed] = gradient;
    const Wires found = add_backward(passes.backward, given);
    Wires parts(operands_.size());
    for (size_t i = 0; i < found.size(); ++i) parts[varying[i]] = found[i];
    return parts;
  }

 private:
  Wires operands_;
  std::string text_;
  size_t depth_ = 0;
};

/// A window slides over the large tensor, and stops once for each place of the small one.
struct Sliding {
  Sliding(const Window& window, bool is_transposed) {
    for (size_t i = 0; i < window.axes.size(); ++i) {
      const WindowAxis& axis = window.axes[i];
      stops.push_back(is_transposed ? axis.input : axis.output);
      places.push_back(fmt::format("p{}", i));
      taps.push_back(fmt::format("t{}", i));
      reached.push_back(fmt::format("{0} * p{1} + {2} * t{1} - {3}", axis.stride, i, axis.dilation,
                                    axis.pad_before));
      inside.push_back(fmt::format("0 <= {0} and {0} < {1}", reached.back(),
                                   is_transposed ? axis.output : axis.input));
    }
  }

  Ints stops;
  std::vector<std::string> places;
  std::vector<std::string> taps;
  std::vector<std::string> reached;
  std::vector<std::string> inside;
};

void loop_over(Source& source, const std::vector<std::string>& counters, const Ints& counts) {
  for (size_t i = 0; i < counters.size(); ++i) source.loop(counters[i], counts[i]);
}

Wires pull_back_pool(const Forward& node, const Wire& gradient) {
  const Window window = pool_window(node.call.op, node.call.shape());
  const Sliding sliding(window, false);
  Source source({node.operands[0]}, gradient);
  loop_over(source, {"n", "c"}, {window.batch, window.in_channels});
  loop_over(source, sliding.places, sliding.stops);
  source.line(fmt::format("var best: {}", to_string(gradient.dtype())));
  source.line("best = -inf");
  loop_over(source, sliding.taps, window.each(&WindowAxis::kernel));
  source.open("if " + join(sliding.inside, " and "));
  source.line(fmt::format("best = max(best, x0[n, c, {}])", join(sliding.reached)));
  source.close(sliding.taps.size() + 1);
  source.line(fmt::format("y[n, c, {}] = best", join(sliding.places)));
  return source.pull_back(node.varies, gradient, node.fault);
}

Wires pull_back_convolution(const Forward& node, const Wire& gradient) {
  const Call& call = node.call;
  const bool is_transposed = call.op.is(Op::ConvTranspose);
  const Window window =
      (is_transposed ? conv_transpose_window : conv_window)(call.op, call.shape(0), call.shape(1));
  const Sliding sliding(window, is_transposed);
  const int64_t ins = window.in_channels / window.groups;
  const int64_t outs = window.out_channels / window.groups;
  Source source({node.operands[0], node.operands[1]}, gradient);
  loop_over(source, {"n", "g", "o", "c"}, {window.batch, window.groups, outs, ins});
  loop_over(source, sliding.taps, window.each(&WindowAxis::kernel));
  loop_over(source, sliding.places, sliding.stops);
  source.open("if " + join(sliding.inside, " and "));
  const std::string in = fmt::format("{} * g + c", ins);
  const std::string out = fmt::format("{} * g + o", outs);
  source.line(fmt::format("y[n, {}, {}] += x0[n, {}, {}] * x1[{}, {}]", out,
                          join(is_transposed ? sliding.reached : sliding.places), in,
                          join(is_transposed ? sliding.places : sliding.reached),
                          is_transposed ? in + ", o" : out + ", c", join(sliding.taps)));
  return source.pull_back(node.varies, gradient, node.fault);
}

}  // namespace

Wires add_backward(const routine::Routine& backward, const std::map<size_t, Wire>& given) {
  ValueIds operands;
  for (const size_t id : backward.tensors_of(routine::Kind::In))
    operands.push_back(given.at(id).id());
  if (operands.empty()) return {};
  Builder& builder = given.begin()->second.builder();
  Wires results;
  for (const ValueId id : builder.add(Operation(backward), operands))
    results.emplace_back(builder, id);
  return results;
}

Wires pull_back_window(const Forward& node, const Wire& gradient) {
  const Call& call = node.call;
  if (call.op.is(Op::MaxPool)) return pull_back_pool(node, gradient);
  const bool has_terms = call.type(0).size() > 0 && call.type(1).size() > 0;
  Wires parts = has_terms ? pull_back_convolution(node, gradient) : Wires(2);
  Ints all_but_channels = count_up(1, gradient.rank());
  all_but_channels.front() = 0;
  if (call.has(2)) parts.push_back(gradient.reduce(Op::ReduceSum, all_but_channels, false));
  return parts;
}

Wires pull_back_scatter(const Forward& node, const Wire& gradient) {
  const auto flat = [](const Wire& x) { return x.reshape({x.type().size()}); };
  const Wires& x = node.operands;
  const Wire targets =
      positions_in(x[0]).then(Op::GatherElements, {x[1]}, {{"axis", node.call.axis()}});
  Source source({flat(x[0]), flat(targets), flat(x[2])}, flat(gradient));
  source.loop("i", x[0].type().size());
  source.line("y[i] = x0[i]");
  source.close(1);
  source.loop("u", x[2].type().size());
  const std::string& reduction = node.call.op.choice("reduction");
  source.line(reduction == "mul" ? "y[x1[u]] *= x2[u]"
                                 : fmt::format("y[x1[u]] = {}(y[x1[u]], x2[u])", reduction));
  Wires parts = source.pull_back(node.varies, flat(gradient), node.fault);
  for (size_t k = 0; k < parts.size(); ++k) {
    if (parts[k]) parts[k] = parts[k].reshape(x[k].shape());
  }
  return parts;
}

Wire pull_back_running_product(const Forward& node, const Wire& gradient) {
  const Call& call = node.call;
  const int64_t length = call.shape()[call.axis()];
  const Shape lines{element_count(call.shape(), 0, call.axis()), length,
                    element_count(call.shape(), call.axis() + 1, call.rank())};
  // An exclusive product never takes its last factor, which may be infinite.
  const int64_t lag = call.op.flag("exclusive") ? 1 : 0;
  if (length == lag) return {};
  const auto place = [&](int64_t ahead) {
    return call.op.flag("reverse") ? fmt::format("[i, {} - k, j]", length - 1 - ahead)
                                   : fmt::format("[i, k + {}, j]", ahead);
  };

  const Wire seed = gradient.reshape(lines);
  Source source({node.operands[0].reshape(lines)}, seed);
  loop_over(source, {"i", "j"}, {lines[0], lines[2]});
  source.line(fmt::format("var product: {}", to_string(gradient.dtype())));
  source.line("product = 1");
  source.loop("k", length - lag);
  source.line("product *= x0" + place(0));
  source.line("y" + place(lag) + " = product");
  return source.pull_back({true}, seed, node.fault).front().reshape(call.shape());
}

Wire pull_back_product(const Wire& rows, const Wire& gradient, Fault fault) {
  Source source({rows}, gradient);
  source.loop("i", rows.shape()[0]);
  source.line(fmt::format("var product: {}", to_string(rows.dtype())));
  source.line("product = 1");
  source.loop("j", rows.shape()[1]);
  source.line("product *= x0[i, j]");
  source.close(1);
  source.line("y[i] = product");
  return source.pull_back({true}, gradient, fault).front();
}

}  // namespace tgauge::gradients
