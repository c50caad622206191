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

}  // namespace

Dataset range(int64_t start, int64_t stop, int64_t step, DType output_type) {
  const int64_t count = with_context("range", [&] { return count_of(start, stop, step); });
  const auto number_at = [=](uint64_t index) { return static_cast<int64_t>(start + index * step); };
  const auto gather = [=](std::span<const Range> ranges) {
    ArrayBuilder numbers(DType::int64, std::ssize(ranges) * ranges[0].count);
    for (const Range& range : ranges) {
      auto* out = numbers.extend<int64_t>(range.count);
      for (int64_t i = 0; i < range.count; ++i) out[i] = number_at(range.begin + i);
    }
    const int64_t rows = numbers.size();
    return Block{rows, DenseColumn::scalars(cast_values(numbers.finish(), output_type))};
  };
  return Dataset({
      .name = "range",
      .arguments = fmt::format("{} {} {} {}", start, stop, step, name_of(output_type)),
      .spec =
          [=](const ElementSpec&) {
            const int64_t last = count > 0 ? number_at(count - 1) : 0;
            convert(Tensor::of<int64_t>({count > 0 ? start : 0, last}), output_type);
            return Spec::dense(output_type, {});
          },
      .cardinality = count,
      .indexable = true,
      .open = [=](const Pass& pass) { return indexed_cursor(pass, count, gather); },
  });
}

}  // namespace feedmill
