#include "feedmill/tensor/dlpack.h"

#include <dlpack/dlpack.h>

#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

DLDataType type_of(DType dtype) {
  constexpr int kBool = 6;  // DLPack 0.8's kDLBool.
  const int code = dtype == DType::boolean    ? kBool
                   : is_signed_integer(dtype) ? kDLInt
                   : is_integer(dtype)        ? kDLUInt
                   : dtype == DType::bfloat16 ? kDLBfloat
                   : is_floating(dtype)       ? kDLFloat
                                              : kDLComplex;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * item_size(dtype)), 1};
}

DType dtype_for(DLDataType type) {
  for (int number = 0; is_plain(static_cast<DType>(number)); ++number) {
    const DLDataType own = type_of(static_cast<DType>(number));
    if (own.code == type.code && own.bits == type.bits && type.lanes == 1)
      return static_cast<DType>(number);
  }
  throw type_error("from_dlpack: no dtype has the code {} and {} lanes of {} bits", type.code,
                   type.lanes, type.bits);
}

Shape row_major_strides(const Shape& shape) {
  Shape strides = Shape::filled(shape.rank(), 1);
  for (int64_t axis = shape.rank() - 1; axis > 0; --axis)
    strides[axis - 1] = checked_multiply(strides[axis], shape[axis]);
  return strides;
}

struct Exported {
  Array values;
  Shape shape;
  Shape strides = row_major_strides(shape);
  DLManagedTensor managed = {};  // NOLINT(bugprone-invalid-enum-default-initialization)
};

}  // namespace

DLManagedTensor* to_dlpack(Tensor tensor) {
  if (!is_plain(tensor.dtype()))
    throw type_error("to_dlpack: DLPack has no {}", name_of(tensor.dtype()));
  const Tensor taken = std::move(tensor);
  const Array& values = taken.values();
  auto* own = new Exported{values.items().is_unique() ? values : values.copy(), taken.shape()};
  own->managed = {{values.size() > 0 ? own->values.mutable_data() : nullptr,
                   {kDLCPU, 0},
                   static_cast<int>(own->shape.rank()),
                   type_of(values.dtype()),
                   const_cast<int64_t*>(own->shape.begin()),
                   const_cast<int64_t*>(own->strides.begin()),
                   0},
                  own,
                  [](DLManagedTensor* self) { delete static_cast<Exported*>(self->manager_ctx); }};
  return &own->managed;
}

Tensor from_dlpack(DLManagedTensor* managed) {
  const std::shared_ptr<DLManagedTensor> owner(managed, [](DLManagedTensor* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
  const DLTensor& given = managed->dl_tensor;
  const DLDeviceType device = given.device.device_type;
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost)
    throw argument_error("from_dlpack: the tensor is not on the CPU");
  const DType dtype = dtype_for(given.dtype);
  const Shape shape(Dims(given.shape, given.ndim));
  const Shape compact = row_major_strides(shape);
  const Shape strides = given.strides != nullptr ? Shape(Dims(given.strides, given.ndim)) : compact;
  const std::byte* const data = static_cast<const std::byte*>(given.data) + given.byte_offset;
  const int64_t size = item_size(dtype);
  bool is_compact = element_count(shape) > 0 && reinterpret_cast<uintptr_t>(data) % size == 0;
  for (int64_t axis = 0; axis < shape.rank(); ++axis)
    is_compact &= shape[axis] == 1 || strides[axis] == compact[axis];
  if (is_compact) return {{dtype, element_count(shape), Buffer::borrow(data, owner)}, shape};

  Array values = Array::allocate(dtype, element_count(shape));
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t place = 0;
    for (int64_t axis = 0; axis < shape.rank(); ++axis)
      place += i / compact[axis] % shape[axis] * strides[axis];
    std::memcpy(values.mutable_data() + i * size, data + place * size, size);
  }
  return {values, shape};
}

}  // namespace feedmill
