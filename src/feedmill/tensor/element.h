#pragma once

#include "feedmill/tensor/nest.h"
#include "feedmill/tensor/value.h"

namespace feedmill {

using ElementSpec = Nest<Spec>;

extern template class Nest<Spec>;
extern template class Nest<Value>;

/// What a dataset yields: one value, or values in nested tuples and dicts.
class Element : public Nest<Value> {
 public:
  using Nest::Nest;
  Element(Nest<Value> nest) : Nest(std::move(nest)) {}

  Element operator[](std::string_view key) const { return Nest::operator[](key); }
  Element operator[](int64_t position) const { return Nest::operator[](position); }

  // These are for a bare value, and throw on any other element, kind or dtype.
  Tensor dense() const { return leaf().dense(); }
  SparseTensor sparse() const { return leaf().sparse(); }
  RaggedTensor ragged() const { return leaf().ragged(); }
  /// Valid while any element or tensor shares the values.
  template <class T>
  std::span<const T> span() const {
    return leaf().dense_part().span<T>();
  }
  template <class T>
  T item() const {
    return leaf().dense_part().item<T>();
  }

  ElementSpec spec() const;
  int64_t nbytes() const;
};

std::string to_string(const ElementSpec& spec);

}  // namespace feedmill
