#include "feedmill/ops/array/transpose.h"

#include "feedmill/ops/array/block_copy.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"

namespace feedmill {
namespace {

/// One row of a transposed tree, as lines along its last axis.
class Lines {
 public:
  Lines(const Shape& old_shape, const Shape& permutation)
      : sizes_(permuted(old_shape, permutation)), strides_(old_shape) {
    for (int64_t axis = old_shape.rank() - 1, stride = 1; axis >= 0; stride *= old_shape[axis--])
      strides_[axis] = stride;
    strides_ = permuted(strides_, permutation);
  }

  int64_t length() const { return sizes_[sizes_.rank() - 1]; }
  int64_t step() const { return strides_[sizes_.rank() - 1]; }
  /// From one line to the next along the axis before the last.
  int64_t spacing() const { return strides_[sizes_.rank() - 2]; }

  /// Calls `visit(place, count)` for some lines, of which `count` are evenly spaced from that old
  /// place on.
  template <class Visit>
  void for_each(int64_t first, int64_t end, const Visit& visit) const {
    const int64_t near = sizes_.rank() - 2;
    Shape index = sizes_;
    int64_t place = 0;
    for (int64_t axis = near, rest = first; axis >= 0; rest /= sizes_[axis--])
      place += (index[axis] = rest % sizes_[axis]) * strides_[axis];
    while (first < end) {
      const int64_t count = std::min(end - first, sizes_[near] - index[near]);
      visit(place, count);
      first += count;
      place -= std::exchange(index[near], 0) * spacing();
      for (int64_t axis = near - 1; axis >= 0; index[axis--] = 0) {
        place += strides_[axis];
        if (++index[axis] < sizes_[axis]) break;
        place -= sizes_[axis] * strides_[axis];
      }
    }
  }

 private:
  Shape sizes_;
  Shape strides_;
};

constexpr int64_t kStripe = 256;

/// For rows of one shape whose lines are long and strided. A stripe of all lines is copied at a
/// time, while the cache still holds what they share.
Array transposed_by_stripes(const Tree& tree, const Lines& lines) {
  const int64_t size = tree.values.size() / tree.rows;
  const int64_t length = lines.length();
  const bool has_few_lines = size / length <= kStripe;
  const int64_t stripes = divide_rounding_up(length, kStripe);
  Array result = Array::allocate(tree.values.dtype(), tree.values.size());
  const int64_t width = item_size(result.dtype());
  parallel_for(tree.rows * stripes, result.size(), [&](int64_t begin, int64_t end) {
    for (; begin < end; ++begin) {
      const int64_t first = begin % stripes * kStripe;
      const int64_t count = std::min(kStripe, length - first);
      const int64_t next_bytes = std::min(kStripe, length - first - count) * width;
      const std::byte* const in =
          tree.values.data() + (begin / stripes * size + first * lines.step()) * width;
      int64_t at = begin / stripes * size + first;
      lines.for_each(0, size / length, [&](int64_t place, int64_t spaced) {
        for (; spaced > 0; --spaced, place += lines.spacing(), at += length) {
          std::byte* const out = result.mutable_data() + at * width;
          // The CPU does not follow so many short streams of writes.
          for (int64_t byte = 0; has_few_lines && byte < next_bytes; byte += kCacheLine)
            __builtin_prefetch(out + count * width + byte, 1);
          copy_blocks({in + place * width, lines.step() * width, out, width, width, count});
        }
      });
    }
  });
  return result;
}

[[gnu::constructor(kDefineOps)]] void define_array_transpose_ops() {
  define_op(
      "transpose(a, perm: ints = None)", "Permutes the axes of a dense value, or reverses them.",
      [](const Op& op, Specs args) -> ElementSpec {
        expect_kind(args[0], Kind::dense, "a");
        return Spec::dense(args[0].dtype,
                           permuted(*args[0].shape, permutation_of(op, args[0].rank())));
      },
      tree_kernel([](const Call& call) {
        return transposed(tree_of(call.args[0]), permutation_of(call.op, call.args[0].rank()));
      }));
}

}  // namespace

Tree transposed(const Tree& tree, const Shape& permutation) {
  if (std::is_sorted(permutation.begin(), permutation.end())) return tree;
  Frame frame{tree.rows};
  for (const int64_t axis : permutation)
    frame.add_dense([&](int64_t row) { return tree.axes[axis].size_in(row); });
  if (is_plain(tree.values.dtype()) && tree.values.size() > 0 &&
      std::ranges::all_of(tree.axes, &Axis::is_uniform)) {
    const Lines lines(tree.shape(0), permutation);
    if (lines.step() > 1 && lines.length() > kStripe)
      return {std::move(frame), transposed_by_stripes(tree, lines)};
  }
  const Axis by_row = frame.merged(0, frame.rank() - 1);
  return rearrange(frame, frame.axes.back(), std::array{Nodes(tree.values)},
                   [&](int64_t begin, int64_t end, Picker& picker) {
                     by_row.for_each_share(
                         begin, end, [&](int64_t row, int64_t first, int64_t last) {
                           const Lines lines(tree.shape(row), permutation);
                           const int64_t base = tree.first_node(tree.rank(), row);
                           if (lines.length() == 0) return;
                           lines.for_each(first - by_row.begin(row), last - by_row.begin(row),
                                          [&](int64_t place, int64_t count) {
                                            picker.add_evenly(0, count, [&](int64_t i) {
                                              picker.add(0, base + place + i * lines.spacing(),
                                                         lines.length(), lines.step());
                                            });
                                          });
                         });
                   });
}

Shape moving_axis(int64_t rank, int64_t from, int64_t to) {
  Shape others;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (axis != from) others.push_back(axis);
  }
  return others.replacing(to, to, {from});
}

}  // namespace feedmill
