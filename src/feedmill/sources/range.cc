#include "feedmill/sources/range.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/cast.h"

namespace feedmill {
namespace {

int64_t count_of(int64_t start, int64_t stop, int64_t step) {
  if (step == 0) throw argument_error("step must not be 0");
  const __int128_t distance = __int128_t{stop} - start;
  const __int128_t count = (distance + step - (step > 0 ? 1 : -1)) / step;
  if (count > kNoLimit) throw argument_error("from {} to {} are too many numbers", start, stop);
  return count > 0 ? static_cast<int64_t>(count) : 0;
}

int64_t number_at(int64_t start, int64_t step, uint64_t index) {
  return static_cast<int64_t>(start + index * step);
}

Operator numbers_from(int64_t start, int64_t step, DType dtype, int64_t count) {
  const auto gather = [=](std::span<const Range> ranges) {
    ArrayBuilder numbers(DType::int64, std::ssize(ranges) * ranges[0].count);
    for (const Range& range : ranges) {
      auto* out = numbers.extend<int64_t>(range.count);
      for (int64_t i = 0; i < range.count; ++i) out[i] = number_at(start, step, range.begin + i);
    }
    const int64_t rows = numbers.size();
    return Block{rows, DenseColumn::scalars(cast_values(numbers.finish(), dtype))};
  };
  return {.name = {},
          .spec = [=](const ElementSpec&) { return Spec::dense(dtype, {}); },
          .open = [=](const Pass& pass) { return indexed_cursor(pass, count, gather); }};
}

}  // namespace

Dataset range(int64_t start, int64_t stop, int64_t step, DType output_type) {
  const int64_t count = with_context("range", [&] { return count_of(start, stop, step); });
  Operator op = numbers_from(start, step, output_type, count);
  op.name = "range";
  op.arguments = fmt::format("{} {} {} {}", start, stop, step, name_of(output_type));
  op.cardinality = count;
  op.indexable = true;
  with_context(op.name, [&] {
    return convert(Tensor::of<int64_t>(
                       {count > 0 ? start : 0, count > 0 ? number_at(start, step, count - 1) : 0}),
                   output_type);
  });
  return Dataset(std::move(op));
}

Dataset counter(int64_t start, int64_t step, DType dtype) {
  Operator op = numbers_from(start, step, dtype, kNoLimit);
  op.name = "counter";
  op.arguments = fmt::format("{} {} {}", start, step, name_of(dtype));
  op.cardinality = kInfiniteCardinality;
  with_context(op.name, [&] { return convert(Tensor::scalar(start), dtype); });
  return Dataset(std::move(op));
}

}  // namespace feedmill
