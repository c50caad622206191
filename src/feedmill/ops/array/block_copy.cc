#include "feedmill/ops/array/block_copy.h"

#include <array>
#include <cstring>
#include <utility>

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/array/block_copy.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

using Bytes16 [[gnu::vector_size(16)]] = uint64_t;
using Bytes32 [[gnu::vector_size(32)]] = uint64_t;
using Bytes64 [[gnu::vector_size(64)]] = uint64_t;
// g++ takes a vector that is wider than the registers through the stack.
using Widest = std::conditional_t<HWY_MAX_BYTES >= 64, Bytes64,
                                  std::conditional_t<HWY_MAX_BYTES >= 32, Bytes32, Bytes16>>;

/// Calls `Loop::run<Chunk>` with the largest chunk that fits in a block.
template <class Loop>
void run_with_chunk(const Loop& loop, int64_t bytes) {
  if (std::cmp_greater_equal(bytes, sizeof(Widest))) return loop.template run<Widest>();
  if (bytes >= 32) return loop.template run<Bytes32>();
  if (bytes >= 16) return loop.template run<Bytes16>();
  if (bytes >= 8) return loop.template run<uint64_t>();
  if (bytes >= 4) return loop.template run<uint32_t>();
  if (bytes >= 2) return loop.template run<uint16_t>();
  if (bytes >= 1) return loop.template run<uint8_t>();
}

template <class Chunk>
HWY_INLINE void copy_chunk(const std::byte* from, std::byte* to) {
  Chunk chunk;
  std::memcpy(&chunk, from, sizeof(Chunk));
  std::memcpy(to, &chunk, sizeof(Chunk));
}

/// The last chunk overlaps the one before it.
template <class Chunk>
HWY_INLINE void copy_block(const std::byte* from, int64_t bytes, std::byte* to) {
  constexpr int64_t kSize = sizeof(Chunk);
  copy_chunk<Chunk>(from, to);
  for (int64_t at = kSize; kSize == sizeof(Widest) && at + kSize < bytes; at += kSize)
    copy_chunk<Chunk>(from + at, to + at);
  copy_chunk<Chunk>(from + bytes - kSize, to + bytes - kSize);
}

struct CopyLoop {
  Blocks blocks;

  template <class Chunk>
  void run() const {
    const auto [from, from_step, to, to_step, bytes, count] = blocks;
    if (bytes == sizeof(Chunk)) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) copy_chunk<Chunk>(from + i * from_step, to + i * to_step);
    } else {
      for (int64_t i = 0; i < count; ++i)
        copy_block<Chunk>(from + i * from_step, bytes, to + i * to_step);
    }
  }
};

template <class Word>
struct FillLoop {
  Blocks blocks;

  template <class Chunk>
  void run() const {
    constexpr int64_t kSize = sizeof(Chunk);
    constexpr uint64_t kRepeats = ~uint64_t{0} / static_cast<Word>(-1);
    const auto [from, from_step, to, to_step, bytes, count] = blocks;
    for (int64_t i = 0; i < count; ++i) {
      Word word;
      std::memcpy(&word, from + i * from_step, sizeof(Word));
      const auto chunk = static_cast<Chunk>(Chunk{} + word * kRepeats);
      std::byte* const own = to + i * to_step;
      std::memcpy(own, &chunk, kSize);
      for (int64_t at = kSize; kSize == sizeof(Widest) && at + kSize < bytes; at += kSize)
        std::memcpy(own + at, &chunk, kSize);
      std::memcpy(own + bytes - kSize, &chunk, kSize);
    }
  }
};

struct GatherLoop {
  const std::byte* from;
  int64_t unit;
  std::span<const int64_t> places;
  int64_t bytes;
  std::byte* to;

  HWY_INLINE const std::byte* source(int64_t i) const {
    static constexpr std::array<std::byte, kLargestGatheredBlock> kZeros{};
    return places[i] < 0 ? kZeros.data() : from + places[i] * unit;
  }

  template <class Chunk>
  void run() const {
    constexpr int64_t kPrefetchDistance = 24;
    const GatherLoop own = *this;
    const int64_t count = std::ssize(own.places);
    if (sizeof(Chunk) <= sizeof(Bytes16) && own.bytes == sizeof(Chunk)) {
      for (int64_t i = 0; i < count; ++i)
        copy_chunk<Chunk>(own.source(i), own.to + i * sizeof(Chunk));
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      const std::byte* const ahead = own.source(HWY_MIN(i + kPrefetchDistance, count - 1));
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + own.bytes / 2);
      __builtin_prefetch(ahead + own.bytes - 1);
      copy_block<Chunk>(own.source(i), own.bytes, own.to + i * own.bytes);
    }
  }
};

void copy_all_blocks(const Blocks& blocks) { run_with_chunk(CopyLoop{blocks}, blocks.bytes); }

void fill_all_blocks(const Blocks& blocks, int64_t width) {
  if (width == 1) return run_with_chunk(FillLoop<uint8_t>{blocks}, blocks.bytes);
  if (width == 2) return run_with_chunk(FillLoop<uint16_t>{blocks}, blocks.bytes);
  if (width == 4) return run_with_chunk(FillLoop<uint32_t>{blocks}, blocks.bytes);
  run_with_chunk(FillLoop<uint64_t>{blocks}, blocks.bytes);
}

void gather_all_blocks(const std::byte* from, int64_t unit, std::span<const int64_t> places,
                       int64_t bytes, std::byte* to) {
  run_with_chunk(GatherLoop{from, unit, places, bytes, to}, bytes);
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(copy_all_blocks);
HWY_EXPORT(fill_all_blocks);
HWY_EXPORT(gather_all_blocks);

void copy_blocks(const Blocks& blocks) {
  if (blocks.from_step == blocks.bytes && blocks.to_step == blocks.bytes) {
    std::memcpy(blocks.to, blocks.from, blocks.count * blocks.bytes);
  } else {
    HWY_DYNAMIC_DISPATCH(copy_all_blocks)(blocks);
  }
}

void fill_blocks(const Blocks& blocks, int64_t width) {
  HWY_DYNAMIC_DISPATCH(fill_all_blocks)(blocks, width);
}

void gather_blocks(const std::byte* from, int64_t unit, std::span<const int64_t> places,
                   int64_t bytes, std::byte* to) {
  HWY_DYNAMIC_DISPATCH(gather_all_blocks)(from, unit, places, bytes, to);
}

}  // namespace feedmill
#endif
