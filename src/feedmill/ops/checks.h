#pragma once

#include <string_view>

#include "feedmill/runtime/error.h"
#include "feedmill/tensor/spec.h"

// What the shape rules of many ops demand of an argument. `name` is the argument's.

namespace feedmill {

inline void expect_kind(const Spec& spec, Kind kind, std::string_view name) {
  if (spec.value_kind() != kind) {
    throw type_error("{} must be {}, but is {}", name, name_of(kind), to_string(spec));
  }
}

inline void expect_not_sparse(const Spec& spec, std::string_view name) {
  if (spec.kind == Kind::sparse) throw type_error("{} must be dense or ragged, not sparse", name);
}

inline void expect_one_sparse(const Spec& a, const Spec& b, bool both_may_be) {
  const bool ragged = a.kind == Kind::ragged || b.kind == Kind::ragged;
  if (ragged || (a.kind == b.kind && (a.kind == Kind::dense || !both_may_be))) {
    throw type_error("one operand must be sparse and the other {}, but they are {} and {}",
                     both_may_be ? "sparse or dense" : "dense", to_string(a), to_string(b));
  }
}

inline void expect_numbers(const Spec& spec, std::string_view name, bool complex_too = true) {
  if (!is_integer(spec.dtype) && !is_floating(spec.dtype) &&
      !(complex_too && is_complex(spec.dtype))) {
    throw type_error("{} must hold {}numbers, but is {}", name, complex_too ? "" : "real ",
                     to_string(spec));
  }
}

inline void expect_dtype(const Spec& spec, DType dtype, std::string_view name) {
  if (spec.dtype != dtype) {
    throw type_error("{} must be {}, but is {}", name, name_of(dtype), to_string(spec));
  }
}

inline void expect_integers(const Spec& spec, std::string_view name) {
  if (!is_integer(spec.dtype)) {
    throw type_error("{} must hold integers, but is {}", name, to_string(spec));
  }
}

inline void expect_rank(const Spec& spec, int64_t rank, std::string_view name) {
  if (spec.rank() != rank) {
    throw argument_error("{} must have rank {}, but is {}", name, rank, to_string(spec));
  }
}

inline void expect_min_rank(const Spec& spec, int64_t rank, std::string_view name) {
  if (spec.rank() < rank) {
    throw argument_error("{} must have rank {} or more, but is {}", name, rank, to_string(spec));
  }
}

inline void expect_scalar(const Spec& spec, std::string_view name) {
  expect_kind(spec, Kind::dense, name);
  expect_rank(spec, 0, name);
}

inline void expect_index_scalar(const Spec& spec, std::string_view name) {
  expect_integers(spec, name);
  expect_scalar(spec, name);
}

/// A dense vector of integers, whose `length` may be kUnknown.
inline void expect_index_vector(const Spec& spec, int64_t length, std::string_view name) {
  expect_kind(spec, Kind::dense, name);
  expect_integers(spec, name);
  if (!are_compatible(*spec.shape, {length})) {
    throw argument_error("{} must have shape {}, but is {}", name, describe({length}),
                         to_string(spec));
  }
}

inline void expect_at_least(int64_t value, int64_t least, std::string_view name) {
  if (value < least) throw argument_error("{} must be at least {}, not {}", name, least, value);
}

/// `axis`, counted from 0.
inline int64_t normalize_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) {
    throw argument_error(
        "axis must be between -k <= axis <= -1 OR 0 <= axis < k, but axis is {} and the rank k is "
        "{}",
        axis, rank);
  }
  return axis < 0 ? axis + rank : axis;
}

inline Spec with_dtype(Spec spec, DType dtype) {
  spec.dtype = dtype;
  return spec;
}

}  // namespace feedmill
