#include "feedmill/ops/ragged/rearrange.h"

#include <numeric>

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/array/tile_writer.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

/// One source's axis, or the offsets of its strings, which are one more axis over bytes.
struct Cut {
  const int64_t* splits;  // Null if uniform.
  int64_t size;

  int64_t begin(int64_t node) const { return splits != nullptr ? splits[node] : node * size; }
};

struct Level {
  std::vector<Cut> cuts = {};  // By source.
  bool is_uniform = true;
  Array splits = {};  // The result's, unless it is uniform.
};

/// How picked nodes lead to bytes: through the levels, to items of `width` bytes.
struct CopyPlan {
  explicit CopyPlan(std::span<const Nodes> sources) {
    for (size_t axis = 0; axis < sources[0].axes.size(); ++axis) {
      Level& level = levels.emplace_back();
      for (const Nodes& source : sources) {
        const Axis& own = source.axes[axis];
        level.cuts.push_back(
            {own.is_uniform() ? nullptr : own.splits().data<int64_t>(), own.size()});
        level.is_uniform &= own.is_uniform() && own.size() == level.cuts[0].size;
      }
    }
    const bool strings = sources[0].values->dtype() == DType::string;
    if (strings) levels.push_back({.is_uniform = false});
    for (const Nodes& source : sources) {
      const Array& values = *source.values;
      if (strings) levels.back().cuts.push_back({values.data<int64_t>(), 0});
      const Buffer& buffer = strings ? values.character_buffer() : values.items();
      const int64_t size = strings ? values.data<int64_t>()[values.size()] : values.nbytes();
      bytes.push_back(
          {buffer.data(), buffer.data() + size + (buffer.is_borrowed() ? 0 : Buffer::kSlack)});
    }
    width = strings ? 1 : item_size(sources[0].values->dtype());
    for (; !levels.empty() && levels.back().is_uniform; levels.pop_back()) {
      width = checked_multiply(width, levels.back().cuts[0].size);
    }
  }

  std::vector<Level> levels;
  std::vector<SourceBytes> bytes;  // By source.
  int64_t width;
  int64_t traffic = 0;  // About the bytes that are read and written.
};

int64_t traffic_of(const CopyPlan& plan, int64_t written) {
  int64_t stored = 0;
  for (const SourceBytes& source : plan.bytes) stored += source.readable_end - source.data;
  return written + std::min(stored, written);
}

/// Follows picked nodes down the levels. It counts what lies at each depth and, if it is given
/// memory, writes the splits and the bytes.
class Copier final : public Picker {
 public:
  /// `counts` has the nodes before the first pick, at each depth.
  Copier(CopyPlan& plan, int64_t* counts, std::byte* out = nullptr,
         const std::byte* writable_end = nullptr)
      : plan_(plan), counts_(counts), out_(out), writable_end_(writable_end) {}

  void flush() override {
    ++flushes_;
    const std::span runs(runs_.data(), std::exchange(size_, 0));
    const auto is_strided = [](const Run& run) { return run.step != 1; };
    if (plan_.levels.empty() || std::none_of(runs.begin(), runs.end(), is_strided))
      return descend(runs);
    Copier singles(plan_, counts_, out_, writable_end_);
    for (const Run& run : runs) {
      if (run.step == 1) singles.add(run.source, run.first, run.count);
      for (int64_t i = 0; run.step != 1 && i < run.count; ++i)
        singles.add(run.source, run.first + i * run.step);
    }
    singles.flush();
  }

 private:
  /// The first two picks tell the pattern.
  int64_t add_as_pattern(int64_t begin, int64_t end,
                         const std::function<void(int64_t)>& pick) override {
    if (!plan_.levels.empty()) return begin;
    flush();
    const int64_t flushes = flushes_;
    pick(begin);
    const std::span<const Run> runs(runs_.data(), size_);
    int64_t items = 0;
    for (const Run& run : runs) items += run.count;
    const int64_t bytes = items * plan_.width;
    if (flushes_ != flushes || 2 * size_ >= kBatch || bytes == 0 || bytes > kLargestPattern)
      return begin + 1;
    pick(begin + 1);
    std::array<int64_t, kBatch / 2> strides;
    for (size_t i = 0; i < runs.size(); ++i)
      strides[i] = runs_[runs.size() + i].first - runs[i].first;
    TileWriter out(out_ + *counts_ * plan_.width, plan_.traffic);
    copy_pattern({runs, strides.data(), items, end - begin}, plan_.bytes.data(), plan_.width, out);
    *counts_ += items * (end - begin);
    size_ = 0;
    return end;
  }

  void descend(std::span<Run> runs) {
    int64_t* count = counts_;
    for (Level& level : plan_.levels) {
      const bool writes = out_ != nullptr && !level.is_uniform;
      int64_t* splits = writes ? level.splits.mutable_data<int64_t>() + count[0] : nullptr;
      int64_t nodes = count[0];
      int64_t children = count[1];
      for (Run& run : runs) {
        const Cut cut = level.cuts[run.source];
        const int64_t first = cut.begin(run.first);
        for (int64_t i = 1; writes && i <= run.count; ++i)
          *++splits = children - first + cut.begin(run.first + i);
        nodes += run.count;
        run.count = cut.begin(run.first + run.count) - first;
        run.first = first;
        children = checked_add(children, run.count);
      }
      *count++ = nodes;
    }
    if (out_ != nullptr)
      copy_runs(runs, plan_.bytes.data(), plan_.width, out_ + *count * plan_.width, writable_end_);
    for (const Run& run : runs) *count += run.count;
  }

  CopyPlan& plan_;
  int64_t* counts_;
  std::byte* out_;
  const std::byte* writable_end_;  // Other threads write what follows.
  int64_t flushes_ = 0;
};

/// Variants are picked by their numbers.
Tree rearrange_variants(Frame frame, const Axis& shares, std::span<const Nodes> sources,
                        const Pick& pick) {
  ArrayBuilder all(DType::variant);
  std::vector<Array> numbers;
  numbers.reserve(sources.size());
  std::vector<Nodes> stand_ins(sources.begin(), sources.end());
  for (Nodes& source : stand_ins) {
    Array& own = numbers.emplace_back(Array::allocate(DType::int64, source.values->size()));
    std::iota(own.mutable_data<int64_t>(), own.mutable_data<int64_t>() + own.size(), all.size());
    all.append(*std::exchange(source.values, &own));
  }
  Tree tree = rearrange(std::move(frame), shares, stand_ins, pick);
  tree.values = take(all.finish(), integers_of(tree.values));
  return tree;
}

/// Whether one parent has most of the children.
bool has_giant(const Axis& axis) {
  return 2 * axis.count(axis.parent_of(axis.children() / 2)) > axis.children();
}

void add_inner_axes(const CopyPlan& plan, std::span<const Nodes> sources, Frame& frame) {
  for (size_t axis = 0; axis < sources[0].axes.size(); ++axis) {
    const Axis* model = &sources[0].axes[axis];
    if (axis >= plan.levels.size() || plan.levels[axis].is_uniform) {
      frame.add_uniform(model->size());
      continue;
    }
    for (const Nodes& source : sources) {
      if (model->is_uniform() || source.axes[axis].is_ragged()) model = &source.axes[axis];
    }
    frame.axes.push_back(model->with_splits(plan.levels[axis].splits));
  }
}

}  // namespace

Tree rearrange(Frame frame, const Axis& shares, std::span<const Nodes> sources, const Pick& pick) {
  const DType dtype = sources[0].values->dtype();
  if (dtype == DType::variant) return rearrange_variants(std::move(frame), shares, sources, pick);
  CopyPlan plan(sources);
  const int64_t picked = shares.children();
  // Before they are counted, which takes time for each. Even an empty one counts as a byte.
  check_limit(Limit::max_array_bytes, saturating_multiply(picked, plan.levels.empty() ? 1 : 8),
              "the result's least size in bytes");
  const int64_t parents = picked == 0 ? 0 : shares.parents();
  const int64_t words = saturating_multiply(picked, plan.levels.empty() ? plan.width / 8 + 1 : 8);
  int64_t parts = std::clamp<int64_t>(parents, 1, part_count(std::max(words, parents)));
  // Threads then share each long run instead.
  if (plan.levels.empty() && parts > 2 && has_giant(shares)) parts = 1;
  const int64_t depths = std::ssize(plan.levels) + 1;
  // What lies before each part, and before the end, at each depth.
  std::vector<int64_t> counts((parts + 1) * depths);
  const auto run = [&](int64_t part, std::vector<int64_t> own, std::byte* out,
                       const std::byte* end) {
    Copier copier(plan, own.data(), out, end);
    pick(part_begin(part, parts, parents), part_begin(part + 1, parts, parents), copier);
    copier.flush();
    return own;
  };
  if (depths == 1) {
    for (int64_t part = 0; part <= parts; ++part)
      counts[part] = shares.begin(part_begin(part, parts, parents));
  } else {
    if (!plan.levels[0].is_uniform)
      plan.levels[0].splits = Array::allocate(DType::int64, checked_add(picked, 1));
    for_each_part(parts, [&](int64_t part) {
      std::ranges::copy(run(part, std::vector<int64_t>(depths), nullptr, nullptr),
                        &counts[(part + 1) * depths]);
    });
    for (size_t i = depths; i < counts.size(); ++i)
      counts[i] = checked_add(counts[i], counts[i - depths]);
  }
  const int64_t* totals = &counts[parts * depths];
  for (Level& level : plan.levels) {
    if (!level.is_uniform && level.splits.size() == 0)
      level.splits = Array::allocate(DType::int64, checked_add(*totals, 1));
    if (!level.is_uniform) *level.splits.mutable_data<int64_t>() = 0;
    ++totals;
  }
  Buffer bytes = Buffer::allocate(*totals, plan.width);
  plan.traffic = traffic_of(plan, *totals * plan.width);
  for_each_part(parts, [&](int64_t part) {
    const auto own = counts.begin() + part * depths;
    const int64_t slack = part + 1 == parts ? Buffer::kSlack : 0;
    run(part, {own, own + depths}, bytes.data(),
        bytes.data() + own[2 * depths - 1] * plan.width + slack);
  });
  add_inner_axes(plan, sources, frame);
  const int64_t size = frame.leaves();
  if (dtype != DType::string) return {std::move(frame), {dtype, size, std::move(bytes)}};
  return {std::move(frame), {dtype, size, plan.levels.back().splits.items(), std::move(bytes)}};
}

Tree spread(Frame frame, int64_t depth, const Nodes& source) {
  const int64_t nodes = source.axes.empty() ? source.values->size() : source.axes[0].parents();
  const Axis copies =
      nodes == 1 ? Axis::uniform(1, frame.leaves()) : frame.merged(depth, frame.rank());
  const Axis each = Axis::uniform(frame.leaves(), 1);
  const bool is_hollow = source.axes.size() == 1 && source.axes[0].size() == 0;
  return rearrange(std::move(frame), each, std::array{source},
                   [&](int64_t begin, int64_t end, Picker& picker) {
                     if (is_hollow) return;
                     const auto add_share = [&](int64_t node, int64_t first, int64_t last) {
                       picker.add(0, node, last - first, 0);
                     };
                     if (const int64_t size = copies.size(); size > 0 && end - begin > size) {
                       const int64_t first_whole = divide_rounding_up(begin, size);
                       copies.for_each_share(begin, first_whole * size, add_share);
                       picker.add_evenly(first_whole, end / size,
                                         [&](int64_t node) { add_share(node, 0, size); });
                       begin = end / size * size;
                     }
                     copies.for_each_share(begin, end, add_share);
                   });
}

Tree filled(Frame frame, const DenseColumn& scalars) {
  return spread(std::move(frame), 0, scalars.values);
}

Array copy_of(const Array& values) {
  return rearrange(
             {values.size()}, Axis::uniform(values.size(), 1), std::array{Nodes(values)},
             [](int64_t begin, int64_t end, Picker& picker) { picker.add(0, begin, end - begin); })
      .values;
}

Array concatenate(std::span<const Array> arrays) {
  if (arrays.size() == 1) return arrays[0];
  const Axis sizes = Axis::ragged(std::ssize(arrays), [&](int64_t i) { return arrays[i].size(); });
  const std::vector<Nodes> sources(arrays.begin(), arrays.end());
  return rearrange({sizes.children()}, sizes, sources,
                   [&](int64_t begin, int64_t end, Picker& picker) {
                     for (int64_t i = begin; i < end; ++i) picker.add(i, 0, arrays[i].size());
                   })
      .values;
}

}  // namespace feedmill
