#pragma once

#include <feedmill/feedmill.h>
#include <gmock/gmock.h>

#include <numeric>
#include <vector>

namespace fm = feedmill;

using testing::ElementsAre;
using Integers = std::vector<int64_t>;

/// An empty folder for the running test, which is also its cache folder.
inline std::string fresh_folder() {
  std::string path = testing::TempDir() + "feedmill-XXXXXX";
  setenv("XDG_CACHE_HOME", mkdtemp(path.data()), 1);
  return path;
}

/// Matches a callable that throws a Feedmill error with `text` in its message.
inline auto FailsWith(const std::string& text) {
  return testing::ThrowsMessage<fm::Error>(testing::HasSubstr(text));
}

template <class T>
std::vector<T> values_of(const fm::Tensor& tensor) {
  return {tensor.span<T>().begin(), tensor.span<T>().end()};
}

inline Integers numbers_below(int64_t count) {
  Integers numbers(count);
  std::ranges::iota(numbers, 0);
  return numbers;
}

/// All values of all elements of a range of dense int64 elements.
template <class Elements>
Integers flatten(Elements&& elements) {
  Integers all;
  for (const fm::Element& element : std::forward<Elements>(elements)) {
    for (const int64_t value : element.span<int64_t>()) all.push_back(value);
  }
  return all;
}

/// Row `i` of `rows` has the values i, i, ... in its first `i % 4` columns.
inline fm::SparseTensor staircase(int64_t rows) {
  Integers indices;
  Integers values;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < row % 4; ++column) {
      indices.insert(indices.end(), {row, column});
      values.push_back(row);
    }
  }
  return {fm::Tensor::of(indices, {std::ssize(values), 2}), fm::Tensor::of(values), {rows, 3}};
}
