#include "feedmill/tensor/shape.h"

#include <algorithm>

#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

std::string list(Dims dims, std::string_view unknown) {
  std::string text;
  for (const int64_t size : dims) {
    if (!text.empty()) text += ", ";
    text += size == kUnknown ? std::string(unknown) : std::to_string(size);
  }
  return "[" + text + "]";
}

}  // namespace

Shape Shape::filled(int64_t rank, int64_t size) {
  Shape shape;
  shape.dims_.assign(rank, size);
  return shape;
}

bool Shape::is_known() const { return !std::ranges::contains(*this, kUnknown); }

Shape Shape::replacing(int64_t begin, int64_t end, const Shape& inner) const {
  return before_axis(begin) + inner + from_axis(end);
}

Shape operator+(Shape outer, const Shape& inner) {
  for (const int64_t size : inner) outer.push_back(size);
  return outer;
}

int64_t element_count(Dims shape) {
  // Zeros are left out of the check, so that every partial product of a valid shape fits too.
  int64_t product = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) throw data_error("the shape {} has a negative dimension", to_string(shape));
    empty |= size == 0;
    if (size != 0 && __builtin_mul_overflow(product, size, &product)) {
      throw data_error("the size of the shape {} overflows int64", to_string(shape));
    }
  }
  return empty ? 0 : product;
}

bool are_compatible(const Shape& a, const Shape& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](int64_t x, int64_t y) { return x == y || x == kUnknown || y == kUnknown; });
}

std::string to_string(Dims dims) { return list(dims, "-1"); }

std::string describe(const Shape& shape) { return list(shape, "None"); }

}  // namespace feedmill
