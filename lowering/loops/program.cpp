#include "lowering/loops/program.h"

#include <algorithm>

#include "ir/base/error.h"

namespace tgauge::loops {

int64_t Buffer::position(int64_t element) const {
  int64_t place = offset;
  for (size_t axis = strides.size(); axis-- > 0; element /= type.shape[axis])
    place += element % type.shape[axis] * strides[axis];
  return place;
}

bool Buffer::is_dense() const {
  int64_t wanted = 1;
  for (size_t axis = strides.size(); axis-- > 0; wanted *= type.shape[axis]) {
    if (type.shape[axis] != 1 && strides[axis] != wanted) return type.size() == 0;
  }
  return true;
}

For For::around(Block other) const {
  return {id, extent, std::move(other), lanes, is_unrolled, is_parallel, locals};
}

Expr Store::result() const {
  return combine ? compute(*combine, {Expr(value.dtype(), {element}), value}) : value;
}

BufferId Program::add(Buffer buffer) {
  buffers.push_back(std::move(buffer));
  return static_cast<BufferId>(buffers.size() - 1);
}

BufferId Program::allocate(std::string name, TensorType type, Ints strides, Role role) {
  int64_t size = type.size();
  for (size_t axis = 0; axis < strides.size() && size > 0; ++axis)
    size = std::max(size, type.shape[axis] * strides[axis]);
  storages.push_back({name, type.dtype, size, role});
  return add({std::move(name), std::move(type), static_cast<StorageId>(storages.size() - 1),
              std::move(strides)});
}

BufferId Program::allocate_local(std::string name, TensorType type, Ints strides) {
  const BufferId id = allocate(std::move(name), std::move(type), std::move(strides));
  storages.back().is_local = true;
  return id;
}

Expr Program::load(BufferId id, Exprs indices) const {
  return {buffer(id).type.dtype, {Element{id, std::move(indices)}}};
}

Position Program::position_terms(const Element& element) const {
  const Buffer& place = buffer(element.buffer);
  Affine affine{place.offset};
  Exprs others;
  for (size_t axis = 0; axis < place.strides.size(); ++axis) {
    const Expr& along = element.indices[axis];
    if (const auto* form = along.as<Affine>()) {
      affine = affine.plus(*form, place.strides[axis]);
    } else {
      others.push_back(place.strides[axis] == 1 ? along : along * place.strides[axis]);
    }
  }
  return {std::move(affine), std::move(others)};
}

Expr Program::position(const Element& element) const {
  auto [affine, others] = position_terms(element);
  Expr sum = index(std::move(affine));
  for (const Expr& other : others) sum = sum + other;
  return sum;
}

bool Program::fills_storage(BufferId id) const {
  return buffer(id).is_dense() && buffer(id).offset == 0 &&
         buffer(id).type.size() == storage_of(id).size;
}

bool Program::is_output(StorageId id) const {
  return std::ranges::any_of(outputs,
                             [&](BufferId output) { return buffer(output).storage == id; });
}

Ints strides_for(const Shape& shape, const Ints& order, int64_t row_multiple) {
  Ints strides(shape.size());
  int64_t stride = 1;
  for (size_t place = order.size(); place-- > 0;) {
    strides[order[place]] = stride;
    stride *= shape[order[place]];
    if (place + 1 == order.size())
      stride = (stride + row_multiple - 1) / row_multiple * row_multiple;
  }
  return strides;
}

Ints row_major_strides(const Shape& shape) {
  return strides_for(shape, count_up(0, std::ssize(shape)));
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
