#include "feedmill/ops/sparse/merge.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/array/tile_writer.h"
#include "feedmill/ops/math/combine.h"
#include "feedmill/ops/sparse/index_kernels.h"

namespace feedmill {
namespace {

using BySide = std::array<int64_t, 2>;

/// Merges a few entries of each side, with each index as one number, its key.
class KeyMerge {
 public:
  /// Each step waits for the one before, so this many pieces take turns.
  static constexpr int kPieces = 4;
  static constexpr int64_t kMostEntries = kPieces * (kTileValues - 4) / 2;

  /// Returns false unless both sides are canonical.
  bool read(const std::array<Entries, 2>& sides) {
    counts_ = {sides[0].count, sides[1].count};
    rank_ = sides[0].rank;
    following_ = {sides[0].index(counts_[0]).data(), sides[1].index(counts_[1]).data()};
    const IndexLoops loops = index_loops(sides[0].rank);
    if (const std::optional<Shape> strides = packing_strides(sides, loops)) {
      for (const int side : {0, 1}) {
        loops.write_offsets(sides[side], *strides, 0, keys(side));
        if (!index_loops(1).rises({keys(side), counts_[side], 1})) return false;
      }
    } else {
      if (!loops.rises(sides[0]) || !loops.rises(sides[1])) return false;
      number_in_order(sides);
    }
    for (const int side : {0, 1}) keys(side)[counts_[side]] = -1;  // The last, as unsigned.
    return true;
  }

  /// Appends the pieces and writes the entries' places, for entries that start at `first`.
  void walk(const BySide& first, std::vector<Merge::Piece>& pieces,
            const std::array<Buffer, 2>& places) {
    const int64_t total = counts_[0] + counts_[1];
    std::array<BySide, kPieces + 1> cuts{};
    for (int i = 1; i <= kPieces; ++i)
      cuts[i] = cut_after(total < 256 ? total : total * i / kPieces);
    std::array<BySide, kPieces> next;
    std::copy_n(cuts.begin(), kPieces, next.begin());
    const auto sure_steps = [&](int i) {
      return std::max(cuts[i + 1][0] - next[i][0], cuts[i + 1][1] - next[i][1]);
    };
    int64_t common = 0;
    while (const int64_t count =
               std::min({sure_steps(0), sure_steps(1), sure_steps(2), sure_steps(3)})) {
      auto [w, x, y, z] = next;
      for (const int64_t end = common + count; common < end; ++common) {
        step(0, w, common), step(1, x, common), step(2, y, common), step(3, z, common);
        for (const int64_t* indices : following_) __builtin_prefetch(indices + 2 * common * rank_);
      }
      next = {w, x, y, z};
    }
    for (int i = 0; i < kPieces; ++i) {
      int64_t size = common;
      for (BySide own = next[i]; own[0] + own[1] < cuts[i + 1][0] + cuts[i + 1][1];)
        step(i, own, size++);
      if (size == 0) continue;
      Merge::Piece& piece = pieces.emplace_back(first, first, size);
      for (const int side : {0, 1}) {
        piece.begin[side] += cuts[i][side];
        piece.end[side] += cuts[i + 1][side];
        std::copy_n(&places_[side][cuts[i][side] + i], cuts[i + 1][side] - cuts[i][side],
                    places[side].data<uint16_t>() + piece.begin[side]);
      }
    }
  }

 private:
  int64_t* keys(int side) { return keys_[side].data(); }

  /// Strides that give each axis bits of its own, if all fit in a key.
  static std::optional<Shape> packing_strides(const std::array<Entries, 2>& sides,
                                              const IndexLoops& loops) {
    Shape strides = Shape::filled(sides[0].rank, 0);
    if (strides.rank() == 0) return strides;
    for (const Entries& side : sides) loops.collect_bits(side, &strides[0]);
    for (int64_t axis = strides.rank() - 1, used = 0; axis >= 0; --axis) {
      used += std::bit_width<uint64_t>(std::exchange(strides[axis], int64_t{1} << used));
      if (used > 62) return std::nullopt;
    }
    return strides;
  }

  void number_in_order(const std::array<Entries, 2>& sides) {
    for (int64_t a = 0, b = 0, key = 0; a < counts_[0] || b < counts_[1]; ++key) {
      const auto order = a == counts_[0]   ? std::strong_ordering::greater
                         : b == counts_[1] ? std::strong_ordering::less
                                           : compare(sides[0].index(a), sides[1].index(b));
      if (order <= 0) keys(0)[a++] = key;
      if (order >= 0) keys(1)[b++] = key;
    }
  }

  /// How many of the first `count` entries in order each side has. Equal keys stay together.
  BySide cut_after(int64_t count) {
    int64_t a = std::max<int64_t>(count - counts_[1], 0);
    for (int64_t high = std::min(count, counts_[0]); a < high;) {
      const int64_t middle = (a + high) / 2;
      keys(0)[middle] <= keys(1)[count - middle - 1] ? a = middle + 1 : high = middle;
    }
    return {a, count - a + (a > 0 && keys(0)[a - 1] == keys(1)[count - a] ? 1 : 0)};
  }

  /// Which side comes next is a coin toss, so nothing branches on it: both get the place, and the
  /// one that stays gets another later. That may be the next piece's, so pieces write apart.
  [[gnu::always_inline]] void step(int piece, BySide& next, int64_t place) {
    const uint64_t a = keys_[0][next[0]];
    const uint64_t b = keys_[1][next[1]];
    places_[0][next[0] + piece] = places_[1][next[1] + piece] = static_cast<uint16_t>(place);
    next[0] += static_cast<int64_t>(a <= b);
    next[1] += static_cast<int64_t>(b <= a);
  }

  BySide counts_;
  int64_t rank_;
  std::array<const int64_t*, 2> following_;  // The indices that arrive during the walk.
  std::array<std::array<int64_t, kMostEntries + 1>, 2> keys_;
  std::array<std::array<uint16_t, kMostEntries + kPieces>, 2> places_;
};

/// Merges the entries from `next` up to `end`. Returns false unless they are canonical.
bool merge_part(const std::array<Entries, 2>& sides, BySide next, const BySide& end,
                std::vector<Merge::Piece>& pieces, const std::array<Buffer, 2>& places) {
  KeyMerge merge;
  while (next != end) {
    BySide stop;
    for (const int side : {0, 1})
      stop[side] = std::min(next[side] + KeyMerge::kMostEntries, end[side]);
    std::array<Entries, 2> some;
    for (const int side : {0, 1}) {
      const Entries& own = sides[side];
      some[side] = own.slice(next[side], stop[side]);
      if (stop[1 - side] < end[1 - side])
        some[side].count = first_not_before(some[side], 0, sides[1 - side].index(stop[1 - side]));
      if (some[side].count > 0 && next[side] > 0 &&
          compare(own.index(next[side] - 1), own.index(next[side])) >= 0)
        return false;
    }
    if (some[0].count + some[1].count == 0 || !merge.read(some)) return false;
    merge.walk(next, pieces, places);
    for (const int side : {0, 1}) next[side] += some[side].count;
  }
  return true;
}

}  // namespace

Merge::Merge(const Entries& a, const Entries& b)
    : sides_{a, b},
      places_{Buffer::allocate(a.count, sizeof(uint16_t)),
              Buffer::allocate(b.count, sizeof(uint16_t))},
      parts_(part_count(2 * (a.count + b.count))) {
  const int64_t parts = std::ssize(parts_);
  const int larger = a.count >= b.count ? 0 : 1;
  std::vector<BySide> cuts(parts + 1);
  cuts.back() = {a.count, b.count};
  for (int64_t part = 1; part < parts; ++part) {
    const int64_t first = cuts[part][larger] = part_begin(part, parts, sides_[larger].count);
    cuts[part][1 - larger] = first_not_before(sides_[1 - larger], cuts[part - 1][1 - larger],
                                              sides_[larger].index(first));
  }
  std::atomic<bool> is_canonical = true;
  for_each_part(parts, [&](int64_t part) {
    if (!merge_part(sides_, cuts[part], cuts[part + 1], parts_[part].pieces, places_))
      is_canonical = false;
  });
  is_canonical_ = is_canonical;
  for (Part& part : parts_) {
    part.first = size_;
    for (const Piece& piece : part.pieces) size_ += piece.size;
  }
}

void Merge::place(const Piece& piece, int side, const void* items, int64_t width,
                  std::byte* tile) const {
  const std::span places(places_[side].data<uint16_t>() + piece.begin[side],
                         piece.end[side] - piece.begin[side]);
  constexpr int64_t kPrefetchDistance = kTileValues / 2;  // About as far as the next piece.
  const auto copy = [=](auto size) {
    const std::byte* in = static_cast<const std::byte*>(items) + piece.begin[side] * width;
    std::byte* const out = tile;
#pragma GCC unroll 4
    for (const uint16_t place : places) {
      if (size >= 16) __builtin_prefetch(in + kPrefetchDistance * size);
      std::memcpy(out + place * size, std::exchange(in, in + size), size);
    }
  };
  const auto copy_words = [&]<size_t Bytes>(Word<Bytes>) {
    copy(std::integral_constant<size_t, Bytes>());
  };
  if (width == 24) return copy_words(Word<24>());
  if (width == 32) return copy_words(Word<32>());
  if (!visit_word(width, copy_words)) copy(width);
}

template <class Write>
Array Merge::by_pieces(DType dtype, int64_t count, const Write& write) const {
  Array result = Array::allocate(dtype, size_ * count);
  const int64_t width = count * item_size(dtype);
  const int64_t traffic = width * kTileValues <= TileWriter::kLargestTile ? 2 * result.nbytes() : 0;
  for_each_part(std::ssize(parts_), [&](int64_t part) {
    TileWriter out(result.mutable_data() + parts_[part].first * width, traffic);
    for (const Piece& piece : parts_[part].pieces) {
      write(piece, out.tile());
      out.advance(piece.size * width);
    }
  });
  return result;
}

Array Merge::either_item(DType dtype, int64_t count, const void* a, const void* b) const {
  return by_pieces(dtype, count, [&](const Piece& piece, std::byte* out) {
    place(piece, 0, a, count * item_size(dtype), out);
    place(piece, 1, b, count * item_size(dtype), out);
  });
}

Array Merge::indices() const {
  return either_item(DType::int64, sides_[0].rank, sides_[0].indices, sides_[1].indices);
}

Array Merge::either(const Array& a, const Array& b) const {
  return either_item(a.dtype(), 1, a.data(), b.data());
}

Array Merge::combined(Binary function, const Array& a, const Array& b) const {
  const TileCombiner combiner(function, a.dtype(), a.dtype());
  return by_pieces(combiner.result(), 1, [&](const Piece& piece, std::byte* out) {
    std::array<TileScratch, 2> tiles;
    for (const int side : {0, 1}) {
      std::memset(tiles[side].data(), 0, piece.size * item_size(a.dtype()));
      place(piece, side, (side == 0 ? a : b).data(), item_size(a.dtype()), tiles[side].data());
    }
    combiner(tiles[0].data(), tiles[1].data(), out, piece.size);
  });
}

Array Merge::matches(const Array& b) const {
  Array result = Array::allocate(b.dtype(), sides_[0].count);
  for_each_part(std::ssize(parts_), [&](int64_t part) {
    TileScratch tile;
    for (const Piece& piece : parts_[part].pieces) {
      std::memset(tile.data(), 0, piece.size * item_size(b.dtype()));
      place(piece, 1, b.data(), item_size(b.dtype()), tile.data());
      visit_word(item_size(b.dtype()), [&]<class Item>(Item) {
        const auto* const places = places_[0].data<uint16_t>();
        std::transform(places + piece.begin[0], places + piece.end[0],
                       result.mutable_data<Item>() + piece.begin[0], [&](uint16_t place) {
                         return reinterpret_cast<const Item*>(tile.data())[place];
                       });
      });
    }
  });
  return result;
}

}  // namespace feedmill
