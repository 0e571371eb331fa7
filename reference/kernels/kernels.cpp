#include "reference/kernels/kernels.h"

#include "reference/gradients/backward.h"
#include "reference/interpreter.h"
#include "reference/routines/execution.h"

namespace tgauge::reference {
namespace {

/// Whatever ONNX permits, and so the same under every contract.
template <class Real>
Enclosed<Real> unspecified(const Task<Real>& task) {
  Enclosed<Real> result = task[0];
  for (int64_t i = 0; i < result.size(); ++i) {
    if (task.call.count() == 1) result.allow_anything(i);
    for (int64_t bound = 1; bound < task.call.count(); ++bound) result.include(i, task[bound], i);
  }
  return result;
}

template <class Real>
SharedResults<Real> share_each(std::vector<Enclosed<Real>> results) {
  SharedResults<Real> shared;
  shared.reserve(results.size());
  for (Enclosed<Real>& result : results) shared.push_back(share(std::move(result)));
  return shared;
}

template <class Real>
SharedResults<Real> observations(Interpreter<Real>& interpreter, const Node& node) {
  SharedResults<Real> observed;
  for (const ValueId id : std::span(node.operands).first(observed_count(node)))
    observed.push_back(interpreter.value(id));
  return observed;
}

template <class Real>
SharedResults<Real> loop_program(Interpreter<Real>& interpreter, const Node& node) {
  const Call call = interpreter.graph().call(node);
  return share_each(run_routine(interpreter.task_for(node, call)));
}

template <class Real>
SharedResults<Real> backward_pass(Interpreter<Real>& interpreter, const Node& node) {
  return share_each(gradients(interpreter, node));
}

}  // namespace

template <class Real>
const Kernels<Real>& kernels() {
  static const Kernels<Real> table{elementwise_kernels<Real>(),
                                   movement_kernels<Real>(),
                                   irregular_kernels<Real>(),
                                   reduction_kernels<Real>(),
                                   {"reference/kernels/kernels.cpp",
                                    {{{Op::Opaque}, observations<Real>},
                                     {{Op::Loops}, loop_program<Real>},
                                     {{Op::Gradient}, backward_pass<Real>},
                                     {{Op::Unspecified}, unspecified<Real>}}}};
  return table;
}

template const Kernels<double>& kernels();
template const Kernels<Precise>& kernels();

}  // namespace tgauge::reference
