#pragma once

#include <array>
#include <vector>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/sparse/entries.h"

namespace feedmill {

/// One walk through every index that either of two sets of entries has, in order. All values that
/// its methods take are plain, with one for each entry of their side.
class Merge {
 public:
  /// The entries must outlive this.
  Merge(const Entries& a, const Entries& b);

  /// Whether both sides are canonical, which the other methods require.
  bool is_canonical() const { return is_canonical_; }

  Array indices() const;
  /// For each index, the value of a side that has it.
  Array either(const Array& a, const Array& b) const;
  /// For each index, the function of both sides' values, with zero for a side that has none.
  Array combined(Binary function, const Array& a, const Array& b) const;
  /// For each entry of `a`, the value of `b` at its index, or zero.
  Array matches(const Array& b) const;

  /// Entries of both sides, which together have a tile of indices or less.
  struct Piece {
    std::array<int64_t, 2> begin;
    std::array<int64_t, 2> end;
    int64_t size;
  };

 private:
  /// A thread's pieces, and the place of their first index among all.
  struct Part {
    std::vector<Piece> pieces;
    int64_t first = 0;
  };

  /// Copies a side's items of `width` bytes in the piece to their places in a tile.
  void place(const Piece& piece, int side, const void* items, int64_t width, std::byte* tile) const;
  /// `count` values for each index, of which `write(piece, tile)` writes some.
  template <class Write>
  Array by_pieces(DType dtype, int64_t count, const Write& write) const;
  Array either_item(DType dtype, int64_t count, const void* a, const void* b) const;

  std::array<Entries, 2> sides_;
  std::array<Buffer, 2> places_;  // Of each entry among the indices of its piece, as uint16.
  std::vector<Part> parts_;
  int64_t size_ = 0;
  bool is_canonical_;
};

}  // namespace feedmill
