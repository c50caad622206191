// Faults that a sanitizer must report, to show that it sees through the thread pool and the buffer
// pool. `./dev sanitize` runs them, and nothing else does.

#include <latch>

#include "../support/testing.h"

namespace {

TEST(Planted, DISABLED_Race) {
  std::latch both_running(2);
  int64_t unguarded = 0;
  const auto count = [&](const fm::Element&) {
    both_running.arrive_and_wait();
    return fm::Tensor::scalar(++unguarded);
  };
  EXPECT_EQ(flatten(fm::range(2) | fm::map(count, {.num_parallel_calls = 2})).size(), 2);
}

TEST(Planted, DISABLED_UseAfterFree) {
  const int64_t* const freed = (fm::range(5000) | fm::batch(5000)).peek()->span<int64_t>().data();
  EXPECT_EQ(freed[4000], 4000);
}

}  // namespace
