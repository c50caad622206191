#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <random>
#include <ranges>
#include <thread>

#include "../support/testing.h"

namespace {

static_assert(std::ranges::input_range<fm::Dataset> && std::ranges::input_range<fm::Iterator>);

fm::Dataset counting_generator(int64_t count) {
  return fm::from_generator([=](const std::stop_token&) -> fm::Generator {
    return [=, next = int64_t{0}]() mutable -> std::optional<fm::Element> {
      if (next == count) return std::nullopt;
      return fm::Tensor::scalar(next++);
    };
  });
}

fm::Dataset counting_file(int64_t count) {
  const std::string path = fresh_folder() + "/numbers";
  std::ofstream file(path);
  for (int64_t i = 0; i < count; ++i) file << i << '\n';
  file.close();
  return fm::TextLineDataset({path}) |
         fm::map(fm::strings::to_number(fm::element(), {.out_type = fm::DType::int64}));
}

TEST(Iterator, RunsTheMainJob) {
  const auto doubled = [](const fm::Element& row) -> fm::Element {
    return {{"x", row["x"]}, {"y", fm::Tensor::scalar(2 * row["y"].item<int64_t>())}};
  };
  const fm::Dataset batches =
      fm::from_tensor_slices({{"x", staircase(1000)}, {"y", fm::Tensor::of(numbers_below(1000))}}) |
      fm::shuffle({.seed = 7}) | fm::assign("x", fm::col("x") * 2) |
      fm::map(doubled, {.num_parallel_calls = fm::autotune}) | fm::batch(64);
  int64_t entries = 0;
  for (const fm::Element& batch : batches) {
    const fm::SparseTensor x = batch["x"].sparse();
    for (int64_t entry = 0; entry < x.entry_count(); ++entry, ++entries) {
      EXPECT_EQ(x.values().span<int64_t>()[entry], batch["y"].span<int64_t>()[x.index(entry)[0]]);
    }
  }
  EXPECT_EQ(entries, 1500);
  EXPECT_EQ(batches.cardinality(), 16);
  EXPECT_EQ(to_string(batches.element_spec()),
            R"({"x": sparse int64[None, None], "y": dense int64[None]})");
}

TEST(Iterator, PaddingOptionsFollowTheElement) {
  const auto words = fm::RaggedTensor::from_row_lengths(fm::Tensor::of<int64_t>({1, 2, 3}),
                                                        fm::Tensor::of<int64_t>({1, 2}));
  const auto count = [](const fm::Element& row) {
    return fm::Tensor::scalar(row["ids"].dense().size());
  };
  const fm::Dataset batches = fm::from_tensor_slices({{"ids", words}}) |
                              fm::assign("count", count) |
                              fm::padded_batch(2, {{.padded_shapes = {{"ids", fm::Shape{3}}},
                                                    .padding_values = fm::Tensor::scalar(-1)}});
  const fm::Element batch = batches.peek().value();
  EXPECT_THAT(values_of<int64_t>(batch["ids"].dense()), ElementsAre(1, -1, -1, 2, 3, -1));
  EXPECT_THAT(values_of<int64_t>(batch["count"].dense()), ElementsAre(1, 2));
}

TEST(Iterator, DeepPipelinesResumeAndCanBeDroppedAnywhere) {
  constexpr int64_t kRows = 1000;
  std::mt19937 random(1);
  for (const fm::Dataset& source :
       {fm::range(kRows), counting_generator(kRows), counting_file(kRows)}) {
    const fm::Dataset pipeline =
        source | fm::map([](const fm::Element& x) { return x; }, {.num_parallel_calls = 3}) |
        fm::shuffle({.buffer_size = 50, .seed = 1}) | fm::batch(7) | fm::prefetch(3) |
        fm::unbatch() |
        fm::filter([](const fm::Element& x) { return x.item<int64_t>() < kRows / 2; }) |
        fm::repeat(2) | fm::padded_batch(10);
    const Integers whole = flatten((pipeline | fm::with_options({.threads = 1})).iterator());
    for (int64_t pass = 0; pass < 2; ++pass) {
      Integers sorted(whole.begin() + pass * kRows / 2, whole.begin() + (pass + 1) * kRows / 2);
      std::ranges::sort(sorted);
      ASSERT_EQ(sorted, numbers_below(kRows / 2));
    }
    for (int64_t round = 0; round < 16; ++round) {
      const fm::Dataset tuned =
          pipeline | fm::with_options({.threads = 1 + round % 8, .block_rows = 1 << (round % 11)});
      fm::Iterator iterator = tuned.iterator();
      const auto steps = static_cast<int64_t>(random() % (kRows / 10));
      for (int64_t step = 0; step < steps; ++step) iterator.next();
      EXPECT_EQ(flatten(pipeline.iterator({.state = iterator.save()})),
                Integers(whole.begin() + steps * 10, whole.end()));
    }
  }
}

TEST(Iterator, AStateSavedAfterAViewDoesNotRunAhead) {
  const fm::Dataset numbers = fm::range(5);
  fm::Iterator iterator = numbers.iterator();
  EXPECT_THAT(flatten(std::views::counted(iterator.begin(), 2)), ElementsAre(0, 1));
  EXPECT_THAT(flatten(numbers.iterator({.state = iterator.save()})), ElementsAre(2, 3, 4));
}

TEST(Iterator, ACallablesExceptionComesThroughAsItselfAndInItsTurn) {
  const auto picky = [](const fm::Element& x) {
    return x.item<int64_t>() == 1 ? throw std::out_of_range("mine") : x;
  };
  fm::Iterator iterator = (fm::range(3) | fm::map(picky, {.num_parallel_calls = 2})).iterator();
  EXPECT_EQ(iterator.next().value().item<int64_t>(), 0);
  EXPECT_THROW(iterator.next(), std::out_of_range);
  EXPECT_THAT(flatten(iterator), ElementsAre(2));
}

TEST(Iterator, ThreadsThatShareOneGetEachElementOnce) {
  fm::Iterator iterator = (fm::range(50'000) | fm::map(fm::element() + 0)).iterator();
  std::array<Integers, 4> shares;
  std::vector<std::jthread> threads;
  for (Integers& share : shares) threads.emplace_back([&] { share = flatten(iterator); });
  threads.clear();
  Integers all;
  for (const Integers& share : shares) all.insert(all.end(), share.begin(), share.end());
  std::ranges::sort(all);
  EXPECT_EQ(all, numbers_below(50'000));
}

TEST(Iterator, ClosingStopsABlockedGeneratorAndWaitsForIt) {
  bool returned = false;
  const auto start = [&](const std::stop_token& stop) -> fm::Generator {
    return [&, stop, first = true]() mutable -> std::optional<fm::Element> {
      if (std::exchange(first, false)) return fm::Tensor::scalar(1);
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait(lock, stop, [] { return false; });
      returned = true;
      return std::nullopt;
    };
  };
  fm::Iterator iterator =
      (fm::from_generator(start) | fm::prefetch(2) | fm::prefetch(2)).iterator();
  EXPECT_TRUE(iterator.next());
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  iterator.close();
  EXPECT_TRUE(returned);
  EXPECT_THAT([&] { iterator.next(); }, FailsWith("closed"));
}

TEST(Iterator, AReusedElementTakesAnyFormAndLeavesItsCopiesAlone) {
  const auto words = fm::RaggedTensor::from_row_lengths(
      fm::Tensor::of<std::string>({"a", "bc", "d"}), fm::Tensor::of<int64_t>({2, 0, 1}));
  fm::Element reused;
  for (const fm::Element& whole : std::vector<fm::Element>{words,
                                                           staircase(3),
                                                           fm::Tensor::of<float>({1, 2, 3}),
                                                           {{"w", words}, {"s", staircase(3)}}}) {
    const fm::Dataset rows = fm::from_tensor_slices(whole);
    std::vector<fm::Element> copies;
    for (fm::Iterator iterator = rows.iterator(); iterator.read_into(reused);)
      copies.push_back(reused);
    ASSERT_EQ(copies.size(), 3);
    for (int64_t row = 0; row < 3; ++row)
      EXPECT_TRUE(copies[row] == *(rows | fm::skip(row)).peek());
  }
}

}  // namespace
