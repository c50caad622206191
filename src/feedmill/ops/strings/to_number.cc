#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/numbers.h"

namespace feedmill {
namespace {

template <class T>
T parse(std::string_view text) {
  if (const std::optional<T> number = parse_number<T>(text)) return *number;
  throw data_error("{} is not a valid {}", quote(text), name_of(dtype_of<T>()));
}

DType out_type(const Op& op) {
  const DType dtype = op.get<DType>("out_type");
  if (!is_integer(dtype) && !is_floating(dtype)) {
    throw type_error("out_type must be an integer or a float, not {}", name_of(dtype));
  }
  return dtype;
}

Array to_number(const Op& op, const Array& strings) {
  const DType dtype = out_type(op);
  if (is_half(dtype)) return cast_values(map_strings(strings, parse<float>), dtype);
  return visit_number<Array>(dtype, [&]<class T>(T) {
    if constexpr (kIsComplex<T>) {
      return Array();
    } else {
      return map_strings(strings, parse<T>);
    }
  });
}

[[gnu::constructor(kDefineOps)]] void define_strings_to_number_ops() {
  define_string_op("strings.to_number(input: tensor[string], out_type: dtype = 'float32')",
                   "Parses decimal numbers.", out_type, to_number);
}

}  // namespace
}  // namespace feedmill
