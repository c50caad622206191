// Iterators that are shared, closed and dropped at random points, for the sanitizers to watch.

#include <feedmill/engine/node.h>

#include <cfenv>
#include <random>
#include <thread>

#include "../support/pipelines.h"
#include "../support/testing.h"

namespace {

std::vector<fm::Dataset> pipelines() {
  const std::string folder = fresh_folder();
  std::vector<fm::Dataset> all = stateful_pipelines(folder);
  const fm::Dataset numbers = fm::range(30);
  fm::write_tfrecord(numbers | fm::map({{"n", fm::element()}}), folder + "/plain",
                     {.num_shards = 2});
  fm::write_tfrecord(numbers | fm::map({{"n", fm::element()}}), folder + "/records.gz");
  const fm::SparseTensorsMap store;
  all.insert(all.end(), {fm::TFRecordDataset(folder + "/plain-*") | fm::shuffle({.seed = 1}),
                         fm::TFRecordDataset(folder + "/records.gz") |
                             fm::cache(folder + "/cache") | fm::repeat(2),
                         numbers | fm::map(std::identity(), {.num_parallel_calls = 3}) |
                             fm::cache() | fm::shuffle({.seed = 1}),
                         fm::from_tensor_slices(staircase(30)) | fm::map(store.add(fm::element())) |
                             fm::batch(4) | fm::map(store.take_many(fm::element()))});
  std::erase_if(all, [](const fm::Dataset& dataset) { return dataset.node().op.ends_pipeline; });
  for (fm::Dataset& dataset : all)
    dataset = dataset | fm::take(40) | fm::enumerate() |
              fm::with_options({.threads = 4, .block_rows = 2});
  return all;
}

std::vector<fm::Element> rest_of(fm::Iterator iterator) {
  std::vector<fm::Element> elements;
  for (const fm::Element& element : iterator) elements.push_back(element);
  return elements;
}

TEST(Stress, ThreadsThatShareAnIteratorGetEachElementOnce) {
  for (const fm::Dataset& dataset : pipelines()) {
    fm::Iterator shared = dataset.iterator({.epoch = 0});
    const std::vector<fm::Element> expected = rest_of(dataset.iterator({.epoch = 0}));
    std::vector<fm::Element> received(expected.size());
    const auto read = [&] {
      for (const fm::Element& element : shared) received.at(element[0].item<int64_t>()) = element;
      shared.stats();
    };
    for (std::thread& reader : std::array{std::thread(read), std::thread(read), std::thread(read)})
      reader.join();
    EXPECT_TRUE(received == expected) << dataset.explain();
  }
}

TEST(Stress, AnIteratorThatAnotherThreadClosesResumesWhereItStopped) {
  std::mt19937 random(1);
  for (const fm::Dataset& dataset : pipelines()) {
    for (int round = 0; round < 8; ++round) {
      std::vector<fm::Element> received;
      fm::Iterator iterator = dataset.iterator({.epoch = 0});
      std::jthread closer([&, delay = std::chrono::microseconds(random() % (50 << round))] {
        std::this_thread::sleep_for(delay);
        iterator.close();
      });
      try {
        for (const fm::Element& element : iterator) received.push_back(element);
      } catch (const fm::Error& error) {
        EXPECT_STREQ(error.what(), "the iterator is closed");
      }
      std::ranges::copy(rest_of(dataset.iterator({.state = iterator.save()})),
                        std::back_inserter(received));
      EXPECT_TRUE(received == rest_of(dataset.iterator({.epoch = 0}))) << dataset.explain();
    }
  }
}

TEST(Stress, TheCallersRoundingModeChangesNoResult) {
  const fm::Dataset thirds =
      fm::range(50'000) | fm::map(fm::cast(fm::element(), fm::DType::float32) / 3) | fm::batch(100);
  const std::vector<fm::Element> expected = rest_of(thirds.iterator());
  std::fesetround(FE_UPWARD);
  const std::vector<fm::Element> received = rest_of(thirds.iterator());
  const float third = fm::math::divide(5.0F, 3.0F).item<float>();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(received == expected);
  EXPECT_EQ(third, 5.0F / 3.0F);
}

}  // namespace
