#include "feedmill/ops/strings/each_string.h"

namespace feedmill {

Array build_in_parts(int64_t count, const Estimate& estimate,
                     const std::function<void(int64_t, int64_t, ArrayBuilder&)>& build) {
  const int64_t parts = std::clamp<int64_t>(count, 1, part_count(estimate.work()));
  const auto share = [&](int64_t total) { return parts == 1 ? total : total / parts * 9 / 8; };
  std::vector<Array> pieces(parts);
  for_each_part(parts, [&](int64_t part) {
    ArrayBuilder out(DType::string, share(estimate.strings), share(estimate.characters));
    build(part_begin(part, parts, count), part_begin(part + 1, parts, count), out);
    pieces[part] = out.finish();
  });
  return concatenate(pieces);
}

OpDefinition& define_string_op(std::string_view declaration, std::string_view doc,
                               const std::function<DType(const Op&)>& result_dtype,
                               const std::function<Array(const Op&, const Array&)>& convert) {
  const auto rule = [=](const Op& op, Specs args) -> ElementSpec {
    expect_dtype(args[0], DType::string, op.declaration().operand(0).name);
    return with_dtype(args[0], result_dtype(op));
  };
  OpDefinition& definition = define_op(declaration, doc, rule, [=](const Call& call) -> Columns {
    Array& values = call.args[0].parts[0].values;
    values = convert(call.op, values);
    return std::move(call.args[0]);
  });
  definition.on_values = [=](const Op& op, Values args) {
    return args[0].with_stored(convert(op, args[0].parts()[0].values()));
  };
  return definition;
}

}  // namespace feedmill
