#include "feedmill/transforms/window.h"

#include <deque>

#include "feedmill/engine/signature.h"
#include "feedmill/ops/checks.h"
#include "feedmill/transforms/collect.h"
#include "feedmill/transforms/windows_of.h"

namespace feedmill {
namespace {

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

}  // namespace feedmill
