#include "feedmill/sources/in_memory.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/fingerprint.h"

namespace feedmill {

// Enough to tell other data from the same, without reading all of a memory-mapped file.
constexpr int64_t kFingerprintSample = 4096;

Operator source_of(std::string name, ElementSpec spec, Block rows) {
  rows.exclusive = false;
  const auto all = std::make_shared<const Block>(std::move(rows));
  return {
      .name = std::move(name),
      .spec = [spec = std::move(spec)](const ElementSpec&) { return spec; },
      .cardinality = all->rows,
      .indexable = true,
      .open =
          [=](const Pass& pass) {
            const auto block = pass.wanted_fields()
                                   ? std::make_shared<const Block>(all->with_columns(
                                         only_fields(all->columns, pass.wanted_fields())))
                                   : all;
            return indexed_cursor(pass, block->rows, [block](std::span<const Range> ranges) {
              return ranges.size() == 1 ? block->slice(ranges[0].begin, ranges[0].count)
                                        : join(*block, ranges);
            });
          },
      .fields_read = same_fields,
  };
}

Dataset from_block(std::string name, const Element& origin, ElementSpec spec, Block rows) {
  Operator op = source_of(std::move(name), std::move(spec), std::move(rows));
  op.arguments = fingerprint(origin, kFingerprintSample);
  op.content = [origin] { return fingerprint(origin); };
  op.needs_version = std::ranges::any_of(
      origin.leaves(), [](const Value& value) { return value.dtype() == DType::variant; });
  return Dataset(std::move(op));
}

Block one_row(const Element& element) {
  return {1, element.map([](const Value& value) { return Column::repeated(value, 1); })};
}

}  // namespace feedmill
