#include "feedmill/sources/in_memory.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/fingerprint.h"

namespace feedmill {

// Enough to tell other data from the same, without reading all of a memory-mapped file.
constexpr int64_t kFingerprintSample = 4096;

Dataset from_block(std::string name, const Element& origin, ElementSpec spec, Block rows) {
  const auto block = std::make_shared<const Block>(std::move(rows));
  const auto gather = [block](std::span<const Range> ranges) {
    return ranges.size() == 1 ? block->slice(ranges[0].begin, ranges[0].count)
                              : join(*block, ranges);
  };
  return Dataset({
      .name = std::move(name),
      .arguments = fingerprint(origin, kFingerprintSample),
      .spec = [spec = std::move(spec)](const ElementSpec&) { return spec; },
      .cardinality = block->rows,
      .indexable = true,
      .open = [=](const Pass& pass) { return indexed_cursor(pass, block->rows, gather); },
  });
}

Block one_row(const Element& element) {
  return {1, element.map([](const Value& value) { return Column::repeated(value, 1); })};
}

}  // namespace feedmill
