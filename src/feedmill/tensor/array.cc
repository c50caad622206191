#include "feedmill/tensor/array.h"

#include <algorithm>
#include <cstring>

#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

// A gather waits on memory, not on the copy. This is how many ranges ahead it asks for.
constexpr size_t kPrefetchDistance = 12;

// Left as a function, g++ finds that it has no effect and drops the calls.
[[gnu::always_inline]] inline void prefetch(const void* start, int64_t bytes) {
  const char* first = static_cast<const char*>(start);
  __builtin_prefetch(first);
  if (bytes <= 16) return;
  // Clamping rather than looping: lengths are random, and a mispredicted exit costs more.
  for (int64_t line = 1; line < 7; ++line) {
    __builtin_prefetch(first + std::min(line * kCacheLine, bytes));
  }
}

/// For ranges of one value each. The loads are independent, so the CPU overlaps them by itself.
template <class Word>
void gather_words(std::span<const Array* const> sources, std::span<const Range> ranges,
                  std::byte* out) {
  for (const Range& range : ranges) {
    std::memcpy(out, sources[range.source]->data() + range.begin * sizeof(Word), sizeof(Word));
    out += sizeof(Word);
  }
}

Array join_plain(std::span<const Array* const> sources, std::span<const Range> ranges,
                 int64_t total) {
  Array result = Array::allocate(sources[0]->dtype(), total);
  const int64_t size = item_size(result.dtype());
  const auto start_of = [&](const Range& range) {
    return sources[range.source]->data() + range.begin * size;
  };
  std::byte* out = result.mutable_data();
  if ((size == 4 || size == 8) && total == std::ssize(ranges) &&
      std::ranges::all_of(ranges, [](const Range& range) { return range.count == 1; })) {
    (size == 4 ? gather_words<uint32_t> : gather_words<uint64_t>)(sources, ranges, out);
    return result;
  }
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (i + kPrefetchDistance < ranges.size()) {
      const Range& ahead = ranges[i + kPrefetchDistance];
      prefetch(start_of(ahead), ahead.count * size);
    }
    const int64_t bytes = ranges[i].count * size;
    copy_forward(sources[ranges[i].source]->items(), ranges[i].begin * size, bytes, out);
    out += bytes;
  }
  return result;
}

Array join_strings(std::span<const Array* const> sources, std::span<const Range> ranges,
                   int64_t total) {
  const auto text_of = [&](const Range& range) {
    const Array& source = *sources[range.source];
    const int64_t* offsets = source.data<int64_t>() + range.begin;
    return std::string_view(source.characters() + offsets[0], offsets[range.count] - offsets[0]);
  };
  int64_t characters = 0;
  for (const Range& range : ranges) characters += std::ssize(text_of(range));
  ArrayBuilder builder(DType::string, total, characters);
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (i + kPrefetchDistance < ranges.size()) {
      const std::string_view ahead = text_of(ranges[i + kPrefetchDistance]);
      prefetch(ahead.data(), std::ssize(ahead));
    }
    builder.append(*sources[ranges[i].source], ranges[i].begin, ranges[i].count);
  }
  return builder.finish();
}

}  // namespace

Array Array::zero(DType dtype) {
  ArrayBuilder builder(dtype, 1);
  if (dtype == DType::string) {
    builder.append_string("");
  } else if (dtype == DType::variant) {
    builder.append_variant({});
  } else {
    std::memset(builder.extend(1), 0, item_size(dtype));
  }
  return builder.finish();
}

Array Array::copy() const {
  ArrayBuilder builder(dtype_, size_);
  builder.append(*this);
  return builder.finish();
}

Array join(std::span<const Array* const> sources, std::span<const Range> ranges) {
  const DType dtype = sources[0]->dtype();
  int64_t total = 0;
  for (const Range& range : ranges) total += range.count;
  if (is_plain(dtype)) return join_plain(sources, ranges, total);
  if (dtype == DType::string) return join_strings(sources, ranges, total);
  ArrayBuilder builder(dtype, total);
  for (const Range& range : ranges) {
    builder.append(*sources[range.source], range.begin, range.count);
  }
  return builder.finish();
}

}  // namespace feedmill
