#pragma once

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/strings/ascii.h"

// What the ops share that turn each stored string into one value.

namespace feedmill {

/// Work on strings is this many times that on numbers, or more.
inline constexpr int64_t kStringWork = 4;

/// About how many strings are made, with how many characters in all, and how hard each is to make.
struct Estimate {
  int64_t strings;
  int64_t characters;
  int64_t effort = 1;

  int64_t work() const {
    return saturating_multiply(std::max(strings, characters / 32), kStringWork * effort);
  }
};

/// The strings that `build(begin, end, out)` appends for pieces of [0, count), on several threads.
Array build_in_parts(
    int64_t count, const Estimate& estimate,
    const std::function<void(int64_t begin, int64_t end, ArrayBuilder& out)>& build);

/// The strings that `append(i, out)` appends for each `i` below `count`.
template <class Append>
Array build_strings(int64_t count, int64_t expected_size, int64_t expected_characters,
                    const Append& append) {
  return build_in_parts(count, {expected_size, expected_characters},
                        [&](int64_t begin, int64_t end, ArrayBuilder& out) {
                          for (int64_t i = begin; i < end; ++i) append(i, out);
                        });
}

/// Appends one string: `count` parts, `part(i)` each, with the separator between them.
template <class Part>
void append_joined(int64_t count, std::string_view separator, const Part& part, ArrayBuilder& out) {
  int64_t length = std::max<int64_t>(count - 1, 0) * std::ssize(separator);
  for (int64_t i = 0; i < count; ++i) length += std::ssize(part(i));
  char* text = out.extend_string(length);
  for (int64_t i = 0; i < count; ++i) {
    if (i > 0) text = std::ranges::copy(separator, text).out;
    text = std::ranges::copy(part(i), text).out;
  }
}

/// The characters of all the strings, end to end.
inline std::string_view characters_of(const Array& strings) {
  return {strings.characters() + strings.data<int64_t>()[0],
          strings.characters() + strings.data<int64_t>()[strings.size()]};
}

inline Estimate estimate_for(const Array& strings, int64_t effort = 1) {
  return {strings.size(), std::ssize(characters_of(strings)), effort};
}

/// The array of `function(string)` for each string.
template <class Function>
Array map_strings(const Array& strings, const Function& function) {
  const auto of_item = [&](int64_t i) { return function(strings.string_at(i)); };
  if constexpr (dtype_of<decltype(of_item(0))>() == DType::string) {
    return build_strings(strings.size(), strings.size(), std::ssize(characters_of(strings)),
                         [&](int64_t i, ArrayBuilder& out) { out.append_string(of_item(i)); });
  } else {
    return tabulate(strings.size(), estimate_for(strings).work(), of_item);
  }
}

/// An op from strings of any kind and shape to as many values. `result_dtype` also checks the
/// settings.
OpDefinition& define_string_op(std::string_view declaration, std::string_view doc,
                               const std::function<DType(const Op&)>& result_dtype,
                               const std::function<Array(const Op&, const Array&)>& convert);

inline std::function<DType(const Op&)> always(DType dtype) {
  return [=](const Op&) { return dtype; };
}

}  // namespace feedmill
