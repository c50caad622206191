#include "feedmill/transforms/batch_by_tokens.h"

#include <fmt/format.h>

#include <algorithm>

#include "feedmill/ops/checks.h"
#include "feedmill/transforms/by_length.h"

namespace feedmill {
namespace {

/// Takes rows in order for as long as they fit. A row's first number is its length.
class Filler : public Collector {
 public:
  Filler(int64_t max_tokens, int64_t multiple) : max_tokens_(max_tokens), multiple_(multiple) {}

  void accept(const Row& row, std::vector<Group>& emitted) override {
    if (row.numbers == nullptr) {
      finish(emitted);
      return emitted.push_back(Group::of(row));
    }
    while (saturating_multiply(std::max(longest_, row.numbers[0]), std::ssize(held_) + 1) >
           max_tokens_) {
      const int64_t count = std::ssize(held_);
      emit(count < multiple_ ? count : count - count % multiple_, emitted);
    }
    held_.emplace_back(HeldRow(row), row.numbers[0]);
    longest_ = std::max(longest_, row.numbers[0]);
  }

  void finish(std::vector<Group>& emitted) override {
    if (!held_.empty()) emit(std::ssize(held_), emitted);
  }

  int64_t oldest() const override { return held_.empty() ? kNoLimit : held_[0].first.position; }

 private:
  void emit(int64_t count, std::vector<Group>& emitted) {
    Group& group = emitted.emplace_back();
    for (int64_t i = 0; i < count; ++i) group.add(held_[i].first);
    held_.erase(held_.begin(), held_.begin() + count);
    longest_ = 0;
    for (const auto& [row, length] : held_) longest_ = std::max(longest_, length);
  }

  int64_t max_tokens_;
  int64_t multiple_;
  std::vector<std::pair<HeldRow, int64_t>> held_;
  int64_t longest_ = 0;
};

}  // namespace

Transform batch_by_tokens(int64_t max_tokens, const RowFunction& element_length_func,
                          const TokenOptions& options) {
  const std::string name = "batch_by_tokens";
  const int64_t multiple = options.batch_size_multiple;
  Collecting collecting = with_context(name, [&] {
    expect_at_least(max_tokens, 1, "max_tokens");
    expect_at_least(options.bucket_width.value_or(1), 1, "bucket_width");
    expect_at_least(multiple, 1, "batch_size_multiple");
    return by_key(options.max_wait, false);
  });
  if (!options.bucket_width)
    collecting = {
        .start = [=](Dims, int64_t) { return std::make_unique<Filler>(max_tokens, multiple); },
        .combine = {}};
  collecting.measure = measuring([=, width = options.bucket_width.value_or(1),
                                  step = padding_multiple(options.padding)](int64_t length) {
    const auto rounded = [](int64_t size, int64_t unit) {
      return saturating_multiply(divide_rounding_up(size, unit), unit);
    };
    length = std::max<int64_t>(length, 1);
    if (rounded(length, step) > max_tokens)
      throw data_error("the padded length {} exceeds max_tokens, {}", rounded(length, step),
                       max_tokens);
    const int64_t padded = std::min(rounded(rounded(length, width), step), max_tokens);
    const int64_t fitting = max_tokens / padded;
    return std::array{padded, fitting < multiple ? fitting : fitting - fitting % multiple};
  });
  collecting.combine = [padding = options.padding](std::span<const Group> groups) {
    const Joined joined(groups);
    return pad_groups(padding, joined.rows.columns, joined.groups);
  };
  const std::string arguments =
      fmt::format("{} {} {} {} {}", max_tokens, options.bucket_width.value_or(0), multiple,
                  describe(options.padding), options.max_wait);
  const auto spec = [padding = options.padding](const ElementSpec& pair) {
    return padded_spec(padding, checked_number(pair, "element_length_func"), kUnknown);
  };
  return batching(name, arguments, element_length_func, spec, collecting);
}

}  // namespace feedmill
