// A user's source and transform, written as docs/cpp.md says.

#include <feedmill/engine/node.h>
#include <feedmill/engine/stages.h>

#include "../support/testing.h"

namespace {

fm::Dataset squares(int64_t count) {
  const auto gather = [](std::span<const fm::Range> ranges) {
    fm::ArrayBuilder out(fm::DType::int64);
    for (const fm::Range& range : ranges) {
      for (int64_t i = range.begin; i < range.begin + range.count; ++i) out.append_int64(i * i);
    }
    const int64_t rows = out.size();
    return fm::Block{rows, fm::DenseColumn::scalars(out.finish())};
  };
  return fm::Dataset({
      .name = "squares",
      .arguments = std::to_string(count),
      .spec = [](const fm::ElementSpec&) { return fm::Spec::dense(fm::DType::int64, {}); },
      .cardinality = count,
      .indexable = true,
      .open = [=](const fm::Pass& pass) { return fm::indexed_cursor(pass, count, gather); },
  });
}

fm::Dataset every_other(const fm::Dataset& input) {
  const auto thin_out = [](fm::Block block, int64_t position) {
    return fm::select_rows(std::move(block),
                           [=](int64_t row) { return (position + row) % 2 == 0; });
  };
  return fm::Dataset({
      .name = "every_other",
      .inputs = {input},
      .open =
          [=](const fm::Pass& pass) {
            return fm::reshaping_cursor(pass, input.open(pass.restarted_input()), thin_out);
          },
  });
}

TEST(OwnOperator, ComposesShufflesAndResumesLikeABuiltInOne) {
  EXPECT_THAT(flatten(squares(4) | fm::shuffle()), testing::UnorderedElementsAre(0, 1, 4, 9));
  const fm::Dataset dataset = squares(9) | every_other | fm::batch(2);
  fm::Iterator iterator = dataset.iterator();
  EXPECT_THAT(values_of<int64_t>(iterator.next().value().dense()), ElementsAre(0, 4));
  EXPECT_THAT(flatten(dataset.iterator({.state = iterator.save()})), ElementsAre(16, 36, 64));
}

}  // namespace
