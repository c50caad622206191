#include "feedmill/transforms/window.h"

#include <deque>

#include "feedmill/engine/signature.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/sources/in_memory.h"
#include "feedmill/transforms/interleave.h"

namespace feedmill {
namespace {

struct Windows : NestedDatasets {
  Windows(ElementSpec spec, Block rows, Layout groups)
      : spec(std::move(spec)), rows(std::move(rows)), groups(std::move(groups)) {}
  Dataset at(int64_t index) const override {
    return Dataset(
        source_of("a window", spec, rows.slice(groups.begin(index), groups.count(index))));
  }

  ElementSpec spec;
  Block rows;
  Layout groups;
};

Column windows_of(ElementSpec spec, Block rows, const Layout& groups) {
  const auto windows = std::make_shared<const Windows>(std::move(spec), std::move(rows), groups);
  ArrayBuilder variants(DType::variant);
  for (int64_t index = 0; index < groups.rows(); ++index) variants.append_variant({windows, index});
  return DenseColumn::scalars(variants.finish());
}

/// Its field is the position at which the next window starts.
class Slider : public Collector {
 public:
  Slider(Dims fields, int64_t size, const WindowShape& shape)
      : size_(size),
        shift_(*shape.shift),
        stride_(shape.stride),
        drops_short_(shape.drop_remainder),
        start_(fields.empty() ? 0 : fields[0]) {}

  void accept(const Row& row, std::vector<Group>& emitted) override {
    if (row.numbers == nullptr && !is_in_some_window(row.position))
      emitted.push_back(Group::of(row));
    if (row.position < start_) return;
    held_.emplace_back(row);
    if (row.position - start_ == (size_ - 1) * stride_) emitted.push_back(next_window());
  }

  void finish(std::vector<Group>& emitted) override {
    while (!held_.empty()) {
      Group window = next_window();
      if (!drops_short_ || window.error) emitted.push_back(std::move(window));
    }
  }

  int64_t oldest() const override { return start_; }
  std::vector<int64_t> fields() const override { return {start_}; }

 private:
  bool is_in_some_window(int64_t position) const {
    for (int64_t item = 0; item < size_ && item * stride_ <= position; ++item) {
      if ((position - item * stride_) % shift_ == 0) return true;
    }
    return false;
  }

  Group next_window() {
    Group window;
    for (size_t i = 0; i < held_.size(); i += stride_) window.add(held_[i]);
    held_.erase(held_.begin(), held_.begin() + std::min(shift_, std::ssize(held_)));
    start_ += std::min(shift_, kNoLimit - start_);
    return window;
  }

  int64_t size_;
  int64_t shift_;
  int64_t stride_;
  bool drops_short_;
  int64_t start_;
  std::deque<HeldRow> held_;
};

int64_t window_count(int64_t elements, int64_t span, const WindowShape& shape) {
  if (elements < 0) return elements;
  return divide_rounding_up(shape.drop_remainder ? std::max<int64_t>(elements - span, 0) : elements,
                            *shape.shift);
}

/// From tuples of an element and its key, or of such a tuple and a size.
Columns keys_and_sizes(const Columns& rows, std::optional<int64_t> window_size) {
  const Columns pairs = window_size ? rows : rows.child(0);
  const Array keys = numbers_in(pairs, "key_func");
  const Array sizes = window_size ? Array() : numbers_in(rows, "window_size_func");
  return beside_numbers(pairs.child(0),
                        tabulate(2 * keys.size(),
                                 [&](int64_t i) {
                                   if (i % 2 == 0) return integers_of(keys)[i / 2];
                                   const int64_t size =
                                       window_size ? *window_size : integers_of(sizes)[i / 2];
                                   expect_at_least(size, 1, "the window size");
                                   return size;
                                 }),
                        keys.size());
}

}  // namespace

Transform window(int64_t size, const WindowShape& given) {
  const WindowShape shape{given.shift.value_or(size), given.stride, given.drop_remainder};
  const int64_t span = with_context("window", [&] {
    expect_at_least(size, 1, "size");
    expect_at_least(*shape.shift, 1, "shift");
    expect_at_least(shape.stride, 1, "stride");
    return checked_multiply(size - 1, shape.stride);
  });
  return [=](const Dataset& input) {
    const auto combine = [=](std::span<const Group> groups) {
      const Joined joined(groups);
      const ElementSpec spec = settled_spec(input, joined.rows.columns);
      return joined.rows.columns.map_named([&](const Column& column, size_t leaf) {
        return windows_of(spec.leaves()[leaf], joined.rows.with_columns(column), joined.groups);
      });
    };
    return Dataset({
        .name = "window",
        .arguments =
            fmt::format("{} {} {} {}", size, *shape.shift, shape.stride, shape.drop_remainder),
        .inputs = {input},
        .spec =
            [](const ElementSpec& spec) {
              return spec.map([](const Spec&) { return Spec::dense(DType::variant, {}); });
            },
        .cardinality = input.count().then(
            [=](int64_t elements) { return window_count(elements, span, shape); }),
        .open = opener_of(
            {.start = [=](Dims fields,
                          int64_t) { return std::make_unique<Slider>(fields, size, shape); },
             .combine = combine}),
        .regroups = true,
    });
  };
}

Transform group_by_window(const RowFunction& key_func, ElementFunction reduce_func,
                          const GroupOptions& options) {
  const std::string name = "group_by_window";
  const std::optional<int64_t> size = options.window_size;
  const Collecting buckets = with_context(name, [&] {
    if (size.has_value() == options.window_size_func.has_value())
      throw argument_error("give window_size or window_size_func, and only one");
    expect_at_least(size.value_or(1), 1, "window_size");
    return by_key(options.max_wait, false);
  });
  return [=, reduce_func = std::move(reduce_func)](const Dataset& input) {
    const Dataset pairs = key_func.beside(name, input);
    Collecting collecting = buckets;
    collecting.measure = [=](const Columns& rows) { return keys_and_sizes(rows, size); };
    collecting.combine = [=](std::span<const Group> groups) {
      const Joined joined(groups);
      const Array keys =
          tabulate(std::ssize(groups), [&](int64_t group) { return groups[group].tag; });
      return Columns::tuple(
          {DenseColumn::scalars(keys),
           windows_of(settled_spec(input, joined.rows.columns), joined.rows, joined.groups)});
    };
    const Dataset windows({
        .name = name,
        .arguments = fmt::format("{} {}", size.value_or(0), options.max_wait),
        .inputs = {size ? pairs : options.window_size_func->of_second().beside(name, pairs)},
        .spec =
            [=](const ElementSpec& spec) {
              checked_number(size ? spec : checked_number(spec, "window_size_func"), "key_func");
              return ElementSpec::tuple(
                  {Spec::dense(DType::int64, {}), Spec::dense(DType::variant, {})});
            },
        .reads_values = true,
        .open = opener_of(std::move(collecting)),
        .is_helper = true,
    });
    return flattened(name, datasets_of(name, windows, reduce_func, options.calls));
  };
}

}  // namespace feedmill
