#include <gtest/gtest.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "feedmill/runtime/buffer.h"

namespace {

using feedmill::Buffer;

constexpr int64_t kBytes = 11 << 20;

std::vector<int> allowed_cpus() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof(allowed), &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

Buffer allocate_on(int cpu) {
  Buffer buffer;
  std::jthread([&] {
    cpu_set_t only{};
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof(only), &only);
    buffer = Buffer::allocate(kBytes);
  }).join();
  return buffer;
}

bool is_mapped(std::byte* data) {
  return msync(data - reinterpret_cast<uintptr_t>(data) % getpagesize(), 1, MS_ASYNC) == 0;
}

class BufferPool : public testing::Test {
  void SetUp() override {
#if __has_feature(address_sanitizer)
    GTEST_SKIP() << "the pool is off";
#endif
  }
};

TEST_F(BufferPool, ACpuGetsItsOwnBufferBackAndThenThatOfAnother) {
  const std::vector<int> cpus = allowed_cpus();
  if (cpus.size() < 2) GTEST_SKIP() << "there is one CPU";
  std::vector<Buffer> left_by_other_tests(16);
  for (Buffer& buffer : left_by_other_tests) buffer = Buffer::allocate(kBytes);
  Buffer own = allocate_on(cpus[0]);
  Buffer other = allocate_on(cpus[1]);
  const std::vector before = {own.data(), other.data()};
  own = {};
  other = {};
  own = allocate_on(cpus[0]);
  other = allocate_on(cpus[0]);
  EXPECT_EQ((std::vector{own.data(), other.data()}), before);
}

TEST_F(BufferPool, KeepsAtMost128MiBOnAllCpus) {
  const std::vector<int> cpus = allowed_cpus();
  std::vector<Buffer> buffers;
  std::vector<std::byte*> places;
  for (size_t i = 0; i < 40; ++i)
    places.push_back(buffers.emplace_back(allocate_on(cpus[i % cpus.size()])).data());
  buffers.clear();
  const int64_t kept = std::ranges::count_if(places, is_mapped);
  EXPECT_GT(kept, 0);
  EXPECT_LE(kept * kBytes, 128 << 20);
}

}  // namespace
