#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "feedmill/ops/array/block_copy.h"

namespace feedmill {

/// Writes output from front to back, a tile at a time. Where a kernel moves more than the cache
/// holds, the tiles go straight to memory, which saves reading what they overwrite.
class TileWriter {
 public:
  static constexpr int64_t kLargestTile = 16 << 10;

  /// `traffic` is the bytes that the whole kernel reads and writes, on all threads.
  TileWriter(std::byte* out, int64_t traffic)
      : out_(out),
        streams_(traffic >= kCachedTraffic),
        begin_(static_cast<int64_t>(reinterpret_cast<uintptr_t>(out) % kCacheLine)),
        end_(begin_) {}
  TileWriter(const TileWriter&) = delete;
  TileWriter& operator=(const TileWriter&) = delete;
  ~TileWriter() {
    if (!streams_) return;
    write_up_to(end_);
    finish_streaming();
  }

  /// Where the next tile is to be put.
  std::byte* tile() { return streams_ ? held_.data() + end_ : out_; }

  /// Takes that tile.
  void advance(int64_t bytes) {
    if (!streams_) return void(out_ += bytes);
    end_ += bytes;
    if (end_ < kCacheLine) return;
    if (begin_ > 0) write_up_to(kCacheLine);
    const int64_t lines = (end_ - begin_) / kCacheLine;
    stream_lines(held_.data() + begin_, lines, std::exchange(out_, out_ + lines * kCacheLine));
    std::memcpy(held_.data(), held_.data() + end_ / kCacheLine * kCacheLine, kCacheLine);
    begin_ = 0;
    end_ %= kCacheLine;
  }

 private:
  static constexpr int64_t kCachedTraffic = 48 << 20;

  void write_up_to(int64_t end) {
    std::memcpy(out_, held_.data() + begin_, end - begin_);
    out_ += end - std::exchange(begin_, end);
  }

  std::byte* out_;
  bool streams_;
  // The bytes that are held back, each as far into a cache line as it will be in the output.
  int64_t begin_;
  int64_t end_;
  alignas(kCacheLine) std::array<std::byte, kLargestTile + 2 * kCacheLine> held_;
};

}  // namespace feedmill
