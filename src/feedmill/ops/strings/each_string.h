#pragma once

#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/strings/ascii.h"

// What the ops share that turn each stored string into one value.

namespace feedmill {

/// The array of `function(string)` for each string.
template <class Function>
Array map_strings(const Array& strings, const Function& function) {
  using Result = decltype(function(std::string_view()));
  constexpr DType kDType = dtype_of<Result>();
  ArrayBuilder out(kDType, strings.size(), kDType == DType::string ? strings.nbytes() : 0);
  for (int64_t i = 0; i < strings.size(); ++i) {
    if constexpr (kDType == DType::string) {
      out.append_string(function(strings.string_at(i)));
    } else {
      *out.extend<Result>(1) = function(strings.string_at(i));
    }
  }
  return out.finish();
}

/// The definition of an op from strings of any kind and shape to as many values. `result_dtype`
/// also checks the attributes.
inline OpDefinition string_op(std::string name, const std::function<DType(const Op&)>& result_dtype,
                              const std::function<Array(const Op&, const Array&)>& convert) {
  const auto rule = [=](const Op& op, std::span<const Spec> args) -> ElementSpec {
    expect_dtype(args[0], DType::string, "input");
    return with_dtype(args[0], result_dtype(op));
  };
  const auto kernel = [=](const Call& call) -> Columns {
    Array& values = call.args[0].parts[0].values;
    values = convert(call.op, values);
    return std::move(call.args[0]);
  };
  return {std::move(name), rule, kernel, {DType::string}};
}

inline std::function<DType(const Op&)> always(DType dtype) {
  return [=](const Op&) { return dtype; };
}

}  // namespace feedmill
