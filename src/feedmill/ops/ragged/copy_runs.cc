#include "feedmill/ops/ragged/copy_runs.h"

#include <algorithm>
#include <cstring>

#include "feedmill/ops/array/tile_writer.h"
#include "feedmill/runtime/buffer.h"
#include "feedmill/runtime/parallel.h"
#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/ragged/copy_runs.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Short runs go in whole chunks, since a branch on each one's length would be a guess.
constexpr int64_t kChunk = Buffer::kSlack;
constexpr int64_t kShortBytes = 16 * kChunk;

HWY_NOINLINE void copy_exactly(const std::byte* from, int64_t step, int64_t count, int64_t width,
                               std::byte* out) {
  parallel_for(count * width == 0 ? 0 : count, count * width / 8, [=](int64_t begin, int64_t end) {
    const std::byte* in = from + begin * step * width;
    std::byte* to = out + begin * width;
    if (begin == end) return;
    const int64_t bytes = (end - begin) * width;
    if (step != 0 || !is_word(width))
      return copy_blocks({in, step * width, to, width, width, end - begin});
    const bool is_one_byte = std::count(in, in + width, *in) == width;
    is_one_byte ? void(std::memset(to, static_cast<int>(*in), bytes))
                : fill_blocks({in, 0, to, 0, bytes, 1}, width);
  });
}

/// Stores `vector_at(offset)` from `out` on, a chunk at a time, until `bytes` are covered.
template <class VectorAt>
HWY_INLINE void store_chunks(std::byte* out, int64_t bytes, const VectorAt& vector_at) {
  const hn::CappedTag<uint64_t, kChunk / 8> d;
  const auto size = static_cast<int64_t>(8 * hn::Lanes(d));
  int64_t done = 0;
  do {
    for (int64_t i = 0; i < kChunk; i += size)
      hn::StoreU(vector_at(d, done + i), d, reinterpret_cast<uint64_t*>(out + done + i));
  } while ((done += kChunk) < bytes);
}

void copy_all(std::span<const ItemRun> runs, const SourceBytes* sources, int64_t width,
              std::byte* out, const std::byte* writable_end) {
  constexpr size_t kPrefetchDistance = 16;
  const bool are_words = is_word(width);
  const uint64_t item_mask = are_words ? ~uint64_t{0} >> (64 - 8 * width) : 1;
  const uint64_t repeats = ~uint64_t{0} / item_mask;  // Times an item, a word full of its copies.
  for (size_t i = 0; i < runs.size(); ++i) {
    if (i + kPrefetchDistance < runs.size()) {
      const ItemRun& ahead = runs[i + kPrefetchDistance];
      __builtin_prefetch(sources[ahead.source].data + ahead.first * width);
    }

    const ItemRun& run = runs[i];
    const std::byte* from = sources[run.source].data + run.first * width;
    const int64_t readable = sources[run.source].readable_end - from;
    const int64_t bytes = run.count * width;
    const bool fits = bytes <= kShortBytes && bytes + kChunk <= writable_end - out;
    if (fits && run.step == 1 && bytes + kChunk <= readable) {
      bytes <= 16 ? void(std::memcpy(out, from, 16))
                  : store_chunks(out, bytes, [=](auto d, int64_t at) HWY_ATTR {
                      return hn::LoadU(d, reinterpret_cast<const uint64_t*>(from + at));
                    });
    } else if (fits && run.step == 0 && are_words && readable >= 8) {
      uint64_t word = 0;
      std::memcpy(&word, from, sizeof(word));
      store_chunks(out, bytes, [=](auto d, int64_t) HWY_ATTR {
        return hn::Set(d, (word & item_mask) * repeats);
      });
    } else {
      copy_exactly(from, run.step, run.count, width, out);
    }
    out += bytes;
  }
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(copy_all);
void copy_runs(std::span<const ItemRun> runs, const SourceBytes* sources, int64_t width,
               std::byte* out, const std::byte* writable_end) {
  HWY_DYNAMIC_DISPATCH(copy_all)(runs, sources, width, out, writable_end);
}

// Run by run within a tile, since the copies of one run are blocks of one size.
void copy_pattern(const RunPattern& pattern, const SourceBytes* sources, int64_t width,
                  TileWriter& out) {
  const int64_t period = pattern.items * width;
  const int64_t in_tile = 2 * kLargestPattern / period;
  for (int64_t done = 0; done < pattern.times; done += in_tile) {
    const int64_t times = std::min(in_tile, pattern.times - done);
    std::byte* to = out.tile();
    for (size_t i = 0; i < pattern.runs.size(); ++i) {
      const auto [source, first, count, step] = pattern.runs[i];
      if (count == 0) continue;
      const int64_t stride = pattern.strides[i] * width;
      const std::byte* const from = sources[source].data + first * width + done * stride;
      if (step == 1 || count == 1) {
        copy_blocks({from, stride, to, period, count * width, times});
      } else if (step == 0 && is_word(width)) {
        fill_blocks({from, stride, to, period, count * width, times}, width);
      } else if (count <= times) {
        for (int64_t item = 0; item < count; ++item)
          copy_blocks(
              {from + item * step * width, stride, to + item * width, period, width, times});
      } else {
        for (int64_t time = 0; time < times; ++time)
          copy_blocks(
              {from + time * stride, step * width, to + time * period, width, width, count});
      }
      to += count * width;
    }
    out.advance(times * period);
  }
}

}  // namespace feedmill
#endif
