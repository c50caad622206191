#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace feedmill {

/// A dimension that is not known, or that differs from element to element.
inline constexpr int64_t kUnknown = -1;

/// A view of a shape or of an index.
using Dims = std::span<const int64_t>;

class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(Dims dims) : dims_(dims.begin(), dims.end()) {}
  static Shape filled(int64_t rank, int64_t size);

  int64_t rank() const { return static_cast<int64_t>(dims_.size()); }
  int64_t operator[](int64_t axis) const { return dims_[axis]; }
  int64_t& operator[](int64_t axis) { return dims_[axis]; }
  const int64_t* begin() const { return dims_.data(); }
  const int64_t* end() const { return dims_.data() + dims_.size(); }
  operator Dims() const { return {begin(), end()}; }
  bool operator==(const Shape& other) const {
    // With a predicate, it is a loop and no call of memcmp.
    return std::equal(begin(), end(), other.begin(), other.end(),
                      [](int64_t a, int64_t b) { return a == b; });
  }

  void push_back(int64_t size) { dims_.push_back(size); }
  /// The dimensions from `axis` inward.
  Shape from_axis(int64_t axis) const { return Shape(Dims(begin() + axis, end())); }
  /// The dimensions outside `axis`.
  Shape before_axis(int64_t axis) const { return Shape(Dims(begin(), begin() + axis)); }
  /// With `inner` in place of the dimensions from `begin` up to `end`.
  Shape replacing(int64_t begin, int64_t end, const Shape& inner) const;
  bool is_known() const;

 private:
  boost::container::small_vector<int64_t, 4> dims_;
};

/// The dimensions of `outer`, then those of `inner`.
Shape operator+(Shape outer, const Shape& inner);

/// The product of the dimensions. Throws if one is negative or the product overflows.
int64_t element_count(Dims shape);

/// Whether the ranks agree, and the dimensions wherever both are known.
bool are_compatible(const Shape& a, const Shape& b);

/// As "[2, -1]".
std::string to_string(Dims dims);
/// As "[2, None]": for a shape that may have unknown dimensions.
std::string describe(const Shape& shape);

}  // namespace feedmill
