#pragma once

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/strings/ascii.h"

// What the ops share that turn each stored string into one value.

namespace feedmill {

/// Work on strings is this many times that on numbers, or more.
inline constexpr int64_t kStringWork = 4;

/// The strings that `append(i, out)` appends for each `i` below `count`, on several threads.
template <class Append>
Array build_strings(int64_t count, int64_t expected_size, int64_t expected_characters,
                    const Append& append) {
  return build_in_parts(
      DType::string, count,
      {kStringWork * expected_size + expected_characters / 8, expected_size, expected_characters},
      [&](int64_t begin, int64_t end, ArrayBuilder& out) {
        for (int64_t i = begin; i < end; ++i) append(i, out);
      });
}

/// The characters of all the strings, end to end.
inline std::string_view characters_of(const Array& strings) {
  return {strings.characters() + strings.data<int64_t>()[0],
          strings.characters() + strings.data<int64_t>()[strings.size()]};
}

/// The array of `function(string)` for each string.
template <class Function>
Array map_strings(const Array& strings, const Function& function) {
  const auto of_item = [&](int64_t i) { return function(strings.string_at(i)); };
  if constexpr (dtype_of<decltype(of_item(0))>() == DType::string) {
    return build_strings(strings.size(), strings.size(), std::ssize(characters_of(strings)),
                         [&](int64_t i, ArrayBuilder& out) { out.append_string(of_item(i)); });
  } else {
    return tabulate(strings.size(), of_item);
  }
}

/// An op from strings of any kind and shape to as many values. `result_dtype` also checks the
/// settings.
inline OpDefinition& define_string_op(
    std::string_view declaration, std::string_view doc,
    const std::function<DType(const Op&)>& result_dtype,
    const std::function<Array(const Op&, const Array&)>& convert) {
  const auto rule = [=](const Op& op, Specs args) -> ElementSpec {
    expect_dtype(args[0], DType::string, op.declaration().operand(0).name);
    return with_dtype(args[0], result_dtype(op));
  };
  return define_op(declaration, doc, rule, [=](const Call& call) -> Columns {
    Array& values = call.args[0].parts[0].values;
    values = convert(call.op, values);
    return std::move(call.args[0]);
  });
}

inline std::function<DType(const Op&)> always(DType dtype) {
  return [=](const Op&) { return dtype; };
}

}  // namespace feedmill
