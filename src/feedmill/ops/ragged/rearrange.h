#pragma once

#include "feedmill/ops/ragged/copy_runs.h"
#include "feedmill/ops/ragged/tree.h"

// Building a tree from nodes of others, with all that lies inside them: the one copy loop behind
// gathering, slicing, joining, tiling, padding and broadcasting.

namespace feedmill {

/// The nodes at one depth of a tree, which must outlive this.
struct Nodes {
  Nodes(const Tree& tree, int64_t depth)
      : axes(std::span(tree.axes).subspan(depth)), values(&tree.values) {}
  Nodes(const Array& values) : values(&values) {}

  std::span<const Axis> axes;
  const Array* values;
};

/// Is told which nodes come next.
class Picker {
 public:
  /// `count` nodes of a source, `step` apart. With a step of 0, copies of one.
  void add(int64_t source, int64_t first, int64_t count = 1, int64_t step = 1) {
    Run& run = runs_[size_];
    run.source = source;
    run.first = first;
    run.count = count;
    run.step = step;
    if (++size_ == kBatch) flush();
  }

  /// Calls `pick(i)` for each `i` from `begin` up to `end`, or has the same effect. From one call
  /// to the next, each `first` must move on by a stride of its own, and nothing else may differ.
  template <class PickOne>
  void add_evenly(int64_t begin, int64_t end, const PickOne& pick) {
    if (end - begin >= kFewestEven) begin = add_as_pattern(begin, end, std::cref(pick));
    for (; begin < end; ++begin) pick(begin);
  }

 protected:
  using Run = ItemRun;
  static constexpr int kBatch = 256;
  static constexpr int64_t kFewestEven = 16;

  ~Picker() = default;
  virtual void flush() = 0;
  /// Returns the first `i` that is still to be picked.
  virtual int64_t add_as_pattern(int64_t begin, int64_t end,
                                 const std::function<void(int64_t)>& pick) = 0;

  std::array<Run, kBatch> runs_;
  int size_ = 0;
};

/// Picks the children of the parents from `begin` up to `end`. It may be called on many threads,
/// and twice for a parent.
using Pick = std::function<void(int64_t begin, int64_t end, Picker& picker)>;

/// The tree whose leaves in `frame` are replaced by the picked nodes. `shares` cuts those leaves
/// into the parents that `pick` is asked about. The sources have one dtype and as many axes; an
/// inner axis becomes ragged if it is so in any, and must otherwise have the same sizes in all.
Tree rearrange(Frame frame, const Axis& shares, std::span<const Nodes> sources, const Pick& pick);

/// `rearrange` by the parents of the frame's last axis, for `pick(row, parent, picker)`. If
/// `is_even`, the row makes no difference, and the picks are as Picker::add_evenly requires.
template <class PickChildren>
Tree rearrange_children(Frame frame, std::span<const Nodes> sources, const PickChildren& pick,
                        bool is_even = false) {
  const Axis shares = frame.axes.back();
  const Axis by_row = frame.merged(0, frame.rank() - 1);
  return rearrange(
      std::move(frame), shares, sources, [&](int64_t begin, int64_t end, Picker& picker) {
        if (is_even)
          return picker.add_evenly(begin, end, [&](int64_t parent) { pick(0, parent, picker); });
        by_row.for_each_share(begin, end, [&](int64_t row, int64_t first, int64_t last) {
          for (int64_t parent = first; parent < last; ++parent) pick(row, parent, picker);
        });
      });
}

/// Below each leaf of `frame`, a copy of the node of `source` that is its ancestor at `depth`. A
/// source of one node serves all.
Tree spread(Frame frame, int64_t depth, const Nodes& source);

/// The tree with its row's one value in every place.
Tree filled(Frame frame, const DenseColumn& scalars);

/// `Array::copy`, on several threads.
Array copy_of(const Array& values);

/// The arrays end to end. Requires at least one.
Array concatenate(std::span<const Array> arrays);

}  // namespace feedmill
