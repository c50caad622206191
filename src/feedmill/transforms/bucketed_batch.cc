#include "feedmill/transforms/bucketed_batch.h"

#include <fmt/format.h>

#include <algorithm>

#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/fingerprint.h"

namespace feedmill {
namespace {

/// Collecting::measure for tuples of an element and its length.
template <class Numbers>
std::function<Columns(const Columns&)> measuring(const Numbers& numbers_of) {
  return [=](const Columns& pairs) {
    const Array lengths = numbers_in(pairs, "element_length_func");
    Array numbers = Array::allocate(DType::int64, 2 * lengths.size());
    for (int64_t row = 0; row < lengths.size(); ++row)
      numbers.mutable_data<std::array<int64_t, 2>>()[row] = numbers_of(integers_of(lengths)[row]);
    return beside_numbers(pairs.child(0), std::move(numbers), lengths.size());
  };
}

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

void check_buckets(const std::vector<int64_t>& boundaries,
                   const std::vector<int64_t>& batch_sizes) {
  if (batch_sizes.size() != boundaries.size() + 1) {
    throw argument_error("{} bucket_boundaries need {} bucket_batch_sizes, not {}",
                         boundaries.size(), boundaries.size() + 1, batch_sizes.size());
  }
  if (std::ranges::adjacent_find(boundaries, std::greater_equal()) != boundaries.end())
    throw argument_error("bucket_boundaries must rise, but are {}", to_string(boundaries));
  for (const int64_t size : batch_sizes) expect_at_least(size, 1, "each of bucket_batch_sizes");
}

bool any_is_true(const Element& flags) {
  return std::ranges::any_of(flags.leaves(),
                             [](const Value& flag) { return flag == Value(Tensor::scalar(true)); });
}

/// The operator that collects elements by their lengths.
Transform batching(const std::string& name, const std::string& arguments, const RowFunction& length,
                   const decltype(Operator::spec)& spec, const Collecting& collecting) {
  return [=](const Dataset& input) {
    return Dataset({.name = name,
                    .arguments = arguments,
                    .inputs = {length.beside(name, input)},
                    .spec = spec,
                    .reads_values = true,
                    .open = opener_of(collecting),
                    .batch_size = kUnknown});
  };
}

}  // namespace

Transform bucket_by_sequence_length(const RowFunction& element_length_func,
                                    const std::vector<int64_t>& boundaries,
                                    const std::vector<int64_t>& batch_sizes,
                                    const BucketOptions& options) {
  const std::string name = "bucket_by_sequence_length";
  Collecting collecting = with_context(name, [&] {
    check_buckets(boundaries, batch_sizes);
    return by_key(options.max_wait, options.drop_remainder);
  });
  collecting.measure =
      measuring([=, needs_boundary = any_is_true(options.pad_to_bucket_boundary)](int64_t length) {
        int64_t bucket = 0;
        for (const int64_t boundary : boundaries) bucket += boundary <= length ? 1 : 0;
        if (needs_boundary && bucket == std::ssize(boundaries))
          throw data_error(
              "the length {} is not below the last boundary, so there is none to pad to", length);
        return std::array{bucket, batch_sizes[bucket]};
      });
  collecting.combine = [=](std::span<const Group> groups) {
    const Joined joined(groups);
    if (options.no_padding)
      return joined.rows.columns.map_named(
          [&](const Column& column, size_t) { return stack_rows(column, joined.groups); });
    std::vector<int64_t> longest;
    for (const Group& group : groups)
      longest.push_back(
          group.tag < std::ssize(boundaries) ? std::max<int64_t>(boundaries[group.tag] - 1, 0) : 0);
    return pad_groups(options.padding, joined.rows.columns, joined.groups,
                      options.pad_to_bucket_boundary, longest);
  };
  const auto spec = [=](const ElementSpec& pair) {
    const ElementSpec element = checked_number(pair, "element_length_func");
    if (options.no_padding)
      return element.map([](const Spec& leaf) { return stacked_spec(leaf, kUnknown); });
    return padded_spec(options.padding, element, kUnknown, options.pad_to_bucket_boundary);
  };
  const std::string arguments =
      fmt::format("{} {} {} {} {} {} {}", to_string(boundaries), to_string(batch_sizes),
                  describe(options.padding), fingerprint(options.pad_to_bucket_boundary),
                  options.no_padding, options.drop_remainder, options.max_wait);
  return batching(name, arguments, element_length_func, spec, collecting);
}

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
