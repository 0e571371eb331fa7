#include "lowering/loops/program.h"

#include "ir/base/error.h"

namespace tgauge::loops {

Ints row_major_strides(const Shape& shape) {
  Ints strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

std::vector<const Tensor*> initial_contents(const Program& program,
                                            const std::vector<Tensor>& inputs) {
  std::vector<const Tensor*> contents;
  contents.reserve(program.storages.size());
  for (const Storage& storage : program.storages) {
    contents.push_back(storage.data ? &*storage.data : nullptr);
  }
  invariant(inputs.size() == program.inputs.size(), "a program got the wrong number of inputs");
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Buffer& buffer = program.buffer(program.inputs[i]);
    invariant(inputs[i].type() == buffer.type, "a program got an input of the wrong type");
    contents[index_of(buffer.storage)] = &inputs[i];
  }
  return contents;
}

}  // namespace tgauge::loops
