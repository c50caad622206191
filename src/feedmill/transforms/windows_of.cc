#include "feedmill/transforms/windows_of.h"

#include "feedmill/engine/nested.h"
#include "feedmill/engine/node.h"
#include "feedmill/sources/in_memory.h"

namespace feedmill {
namespace {

struct Windows : NestedDatasets {
  Windows(ElementSpec spec, Block rows, Layout groups)
      : spec(std::move(spec)), rows(std::move(rows)), groups(std::move(groups)) {}
  Dataset at(int64_t index) const override {
    return Dataset(
        source_of("a window", spec, rows.slice(groups.begin(index), groups.count(index))));
  }

  ElementSpec spec;
  Block rows;
  Layout groups;
};

}  // namespace

Column windows_of(ElementSpec spec, Block rows, const Layout& groups) {
  const auto windows = std::make_shared<const Windows>(std::move(spec), std::move(rows), groups);
  ArrayBuilder variants(DType::variant);
  for (int64_t index = 0; index < groups.rows(); ++index) variants.append_variant({windows, index});
  return DenseColumn::scalars(variants.finish());
}

}  // namespace feedmill
