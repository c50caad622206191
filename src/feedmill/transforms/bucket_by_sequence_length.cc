#include "feedmill/transforms/bucket_by_sequence_length.h"

#include <fmt/format.h>

#include <algorithm>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/transforms/by_length.h"
#include "feedmill/transforms/grouping.h"

namespace feedmill {
namespace {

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
    if (options.no_padding) return batched(joined.rows.columns, joined.groups);
    std::vector<int64_t> longest;
    for (const Group& group : groups)
      longest.push_back(
          group.tag < std::ssize(boundaries) ? std::max<int64_t>(boundaries[group.tag] - 1, 0) : 0);
    return pad_groups(options.padding, joined.rows.columns, joined.groups,
                      options.pad_to_bucket_boundary, longest);
  };
  const auto spec = [=](const ElementSpec& pair) {
    const ElementSpec element = checked_number(pair, "element_length_func");
    if (options.no_padding) return batched_spec(element, kUnknown);
    return padded_spec(options.padding, element, kUnknown, options.pad_to_bucket_boundary);
  };
  const std::string arguments =
      fmt::format("{} {} {} {} {} {} {}", to_string(boundaries), to_string(batch_sizes),
                  describe(options.padding), fingerprint(options.pad_to_bucket_boundary),
                  options.no_padding, options.drop_remainder, options.max_wait);
  return batching(name, arguments, element_length_func, spec, collecting);
}

}  // namespace feedmill
