// The operators in their C++ spelling. Many threads and small blocks give the sanitizers work.

#include <filesystem>
#include <thread>

#include "../support/testing.h"

namespace {

fm::Dataset contended(const fm::Dataset& dataset) {
  return dataset | fm::with_options({.threads = 8, .block_rows = 3});
}

/// The values of the dataset, through a restore after each few elements.
Integers flatten_with_restores(const fm::Dataset& dataset) {
  const fm::Dataset contending = contended(dataset);
  fm::Iterator elements = contending.iterator({.epoch = 0});
  Integers all;
  for (int64_t count = 1; const auto element = elements.next(); ++count) {
    for (const int64_t value : element->span<int64_t>()) all.push_back(value);
    if (count % 7 == 0) elements = contending.iterator({.state = elements.save()});
  }
  return all;
}

fm::Dataset counted_to(const fm::Element& count) { return fm::range(count.item<int64_t>()); }

/// Dicts with the sequences [0], [0, 1] and [0, 1, 2].
fm::Dataset sequences() { return fm::range(1, 4) | fm::map({{"x", fm::arange(fm::element())}}); }

TEST(Operators, CallablesMayGivePlainNumbers) {
  const auto half = [](const fm::Element& x) { return x.item<int64_t>() / 2; };
  const auto is_even = [](const fm::Element& x) { return x.item<int64_t>() % 2 == 0; };
  const fm::Dataset evens = fm::range(2000) | fm::filter(is_even);
  EXPECT_EQ(flatten(evens | fm::map(half)), numbers_below(1000));
  const fm::Dataset floats =
      evens | fm::map(half, {.output_signature = fm::Spec::dense(fm::DType::float32, {})});
  EXPECT_EQ(flatten(floats | fm::map(fm::cast(fm::element(), fm::DType::int64))),
            numbers_below(1000));
}

TEST(Operators, InterleaveTakesTurns) {
  EXPECT_THAT(
      flatten_with_restores(fm::range(1, 5) | fm::interleave(counted_to, {.cycle_length = 2})),
      ElementsAre(0, 0, 1, 0, 1, 0, 2, 1, 2, 3));
}

TEST(Operators, ZipAndChooseReadSeveralInputs) {
  const fm::Dataset pairs =
      fm::zip(fm::Nest<fm::Dataset>::tuple({fm::range(200), fm::range(0, 900, 2)}));
  EXPECT_EQ(flatten_with_restores(pairs | fm::map(fm::element()[1] - fm::element()[0])),
            numbers_below(200));
  const fm::Dataset in_turn = fm::choose_from_datasets({fm::range(0, 200, 2), fm::range(1, 200, 2)},
                                                       fm::range(2) | fm::repeat());
  EXPECT_EQ(flatten_with_restores(in_turn), numbers_below(200));
}

TEST(Operators, WindowsAreDatasets) {
  EXPECT_EQ(flatten_with_restores(fm::range(200) | fm::window(6) | fm::flat_map(fm::as_dataset)),
            numbers_below(200));
  const auto batched = [](const fm::Element& keyed) -> fm::Element {
    return fm::as_value(fm::as_dataset(keyed[1]) | fm::batch(2));
  };
  EXPECT_THAT(flatten_with_restores(fm::range(7) | fm::group_by_window(fm::element() % 2, batched,
                                                                       {.window_size = 2})),
              ElementsAre(0, 2, 1, 3, 4, 6, 5));
}

TEST(Operators, StatefulOnesKeepTheirStateThroughRestores) {
  EXPECT_EQ(flatten_with_restores(fm::range(600) | fm::map(fm::element() % 200) | fm::unique()),
            numbers_below(200));
  const fm::Expr count = fm::element()[0];
  EXPECT_EQ(flatten_with_restores(
                fm::range(200) | fm::shuffle({.seed = 1}) |
                fm::scan(fm::Tensor::scalar<int64_t>(0),
                         fm::Expr::nest(fm::Nest<fm::Expr>::tuple({count + 1, count})))),
            numbers_below(200));
}

TEST(Operators, PackAndPaddingAddFields) {
  const fm::Element row = *(sequences() | fm::pack(4, {.mode = fm::PackMode::next_fit})).peek();
  EXPECT_THAT(values_of<int64_t>(row["x"].dense()), ElementsAre(0, 0, 1, 0));
  EXPECT_THAT(values_of<int32_t>(row["x_segment_ids"].dense()), ElementsAre(1, 2, 2, 0));
  const fm::Element batch =
      *(sequences() | fm::padded_batch(2, {.padding = {.masks = fm::Tensor::scalar(true)}})).peek();
  EXPECT_THAT(values_of<bool>(batch["x_mask"].dense()), ElementsAre(true, false, true, true));
}

TEST(Operators, ThreadsShareCachesAndFiles) {
  const std::filesystem::path folder = fresh_folder();
  fm::save(contended(fm::range(500)), folder / "saved");
  const fm::Dataset loaded = fm::load(folder / "saved");
  for (const fm::Dataset& stored : {loaded, loaded | fm::cache(), loaded | fm::snapshot(folder)}) {
    const auto read = [&] {
      EXPECT_EQ(flatten(contended(stored)), numbers_below(500));
      EXPECT_THAT(flatten(contended(stored | fm::shuffle({.seed = 1}))),
                  testing::WhenSorted(numbers_below(500)));
    };
    const std::jthread other(read);
    read();
  }
  std::filesystem::remove_all(folder);
}

TEST(Operators, StatsCountRowsAndSkippedErrors) {
  const auto checked = [](const fm::Element& number) {
    return number.item<int64_t>() % 10 == 0 ? throw std::runtime_error("round") : number;
  };
  fm::Iterator elements =
      contended(fm::range(200) | fm::map(checked) | fm::ignore_errors()).iterator();
  while (elements.next()) EXPECT_EQ(elements.stats().stages[0].name, "range");
  const fm::StageStats skipping = elements.stats().stages[2];
  EXPECT_EQ(skipping.rows, 180);
  EXPECT_EQ(skipping.skipped_errors, 20);
  EXPECT_THAT(skipping.first_skipped_error, testing::HasSubstr("round"));
}

}  // namespace
