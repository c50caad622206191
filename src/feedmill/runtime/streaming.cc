#include "feedmill/runtime/streaming.h"

#include <algorithm>
#include <cstring>

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/runtime/streaming.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void stream_whole_lines(const std::byte* from, int64_t lines, std::byte* to) {
  const hn::CappedTag<uint8_t, kCacheLine> d;
  for (int64_t at = 0; at < lines * kCacheLine; at += static_cast<int64_t>(hn::Lanes(d))) {
    hn::Stream(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from + at)), d,
               reinterpret_cast<uint8_t*>(to + at));
  }
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(stream_whole_lines);

void stream_lines(const std::byte* from, int64_t lines, std::byte* to) {
  HWY_DYNAMIC_DISPATCH(stream_whole_lines)(from, lines, to);
}

void finish_streaming() { hwy::FlushStream(); }

void stream_bytes(const std::byte* from, int64_t bytes, std::byte* to) {
  const int64_t head =
      std::min(static_cast<int64_t>(-reinterpret_cast<uintptr_t>(to) % kCacheLine), bytes);
  const int64_t lines = (bytes - head) / kCacheLine;
  const int64_t tail = head + lines * kCacheLine;
  std::memcpy(to, from, head);
  stream_lines(from + head, lines, to + head);
  std::memcpy(to + tail, from + tail, bytes - tail);
  finish_streaming();
}

}  // namespace feedmill
#endif
