#include <thread>

#include "../support/testing.h"

namespace {

TEST(SparseTensorsMap, IsSafeFromManyThreads) {
  const fm::SparseTensorsMap store;
  const fm::Element matrix = staircase(9);
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&] {
      for (int round = 0; round < 200; ++round)
        EXPECT_EQ(store.take_many(store.add_many(matrix)), matrix);
    });
  }
  threads.clear();
  EXPECT_EQ(store.size(), 0);
}

TEST(SparseTensorsMap, APipelineThatAddsAndTakesLeavesNothingBehind) {
  const fm::SparseTensorsMap store;
  const fm::Dataset batches =
      fm::from_tensor_slices(staircase(5000)) | fm::map(store.add(fm::element())) |
      fm::shuffle({.buffer_size = 100}) | fm::batch(7) | fm::map(store.take_many(fm::element())) |
      fm::with_options({.threads = 4});
  for (int steps = 0; steps < 40; ++steps) {
    fm::Iterator iterator = batches.iterator();
    for (int step = 0; step < steps; ++step) ASSERT_TRUE(iterator.next());
    iterator.close();
    EXPECT_EQ(store.size(), 0);
  }
}

TEST(SerializeSparse, VariantsComeBackWithoutACopy) {
  const fm::SparseTensor matrix = staircase(9);
  const fm::SparseTensor back =
      fm::io::deserialize_sparse(fm::io::serialize_sparse(matrix, {.out_type = fm::DType::variant}),
                                 fm::DType::int64)
          .sparse();
  EXPECT_EQ(back.values().values().data(), matrix.values().values().data());
  EXPECT_EQ(back.indices().values().data(), matrix.indices().values().data());
}

}  // namespace
