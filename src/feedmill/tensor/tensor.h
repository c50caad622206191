#pragma once

#include <vector>

#include "feedmill/tensor/array.h"
#include "feedmill/tensor/array_builder.h"
#include "feedmill/tensor/shape.h"

namespace feedmill {

/// A dense, row-major value. Copies share memory, and never see each other's writes.
class Tensor {
 public:
  /// Throws unless `shape` has as many elements as there are values.
  Tensor(Array values, Shape shape);

  template <class T>
  static Tensor scalar(const T& value) {
    if constexpr (is_plain(dtype_of<T>())) {
      Array one = Array::allocate(dtype_of<T>(), 1);
      *one.mutable_data<T>() = value;
      return Tensor(std::move(one));
    } else {
      return {array_of(std::span(&value, 1)), {}};
    }
  }
  /// A vector with a copy of `values`.
  template <class T>
  static Tensor of(const std::vector<T>& values) {
    return {array_of(values), {std::ssize(values)}};
  }
  template <class T>
  static Tensor of(const std::vector<T>& values, Shape shape) {
    return {array_of(values), std::move(shape)};
  }

  DType dtype() const { return values_.dtype(); }
  const Shape& shape() const { return shape_; }
  int64_t rank() const { return shape_.rank(); }
  int64_t size() const { return values_.size(); }
  const Array& values() const { return values_; }

  /// The values; throws if they are not of type `T`.
  template <class T>
  std::span<const T> span() const {
    static_assert(dtype_of<T>() != DType::string, "use string_at");
    expect(dtype_of<T>());
    return {values_.data<T>(), static_cast<size_t>(size())};
  }
  /// The values to write to. Copies them first if anything else shares them.
  template <class T>
  std::span<T> mutable_span() {
    if (!values_.items().is_unique()) values_ = values_.copy();
    return {const_cast<T*>(span<T>().data()), static_cast<size_t>(size())};
  }
  /// The only value; a std::string_view for strings.
  template <class T>
  T item() const {
    expect_one_value();
    if constexpr (dtype_of<T>() == DType::string) {
      return T(string_at(0));
    } else {
      return span<T>()[0];
    }
  }
  /// The string at a row-major position.
  std::string_view string_at(int64_t index) const;

 private:
  friend struct Block;

  explicit Tensor(Array&& one_value) : values_(std::move(one_value)) {}

  void expect(DType dtype) const {
    if (dtype != this->dtype()) throw_other_dtype(dtype);
  }
  [[noreturn]] void throw_other_dtype(DType dtype) const;
  void expect_one_value() const;

  Array values_;
  Shape shape_;
};

/// Whether dtype, shape and every bit of every value agree.
bool operator==(const Tensor& a, const Tensor& b);

}  // namespace feedmill
