#include "feedmill/transforms/split.h"

#include <cmath>
#include <numeric>

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/random/permutation.h"
#include "feedmill/transforms/fixed_order.h"

namespace feedmill {
namespace {

constexpr int64_t kDrawRange = int64_t{1} << 53;

/// Where each part starts and ends in [0, total].
std::vector<int64_t> boundaries(const std::vector<double>& fractions, int64_t total) {
  std::vector<int64_t> ends = {0};
  long double sum = 0;
  for (const double fraction : fractions) {
    if (!(fraction >= 0)) throw argument_error("split: the fraction {} is not 0 or more", fraction);
    sum += fraction;
    ends.push_back(std::llround(std::min(sum, 1.0L) * total));
  }
  if (std::abs(sum - 1) > 1e-6) {
    throw argument_error("split: the fractions must add up to 1, not to {:g}",
                         static_cast<double>(sum));
  }
  ends.back() = total;
  return ends;
}

/// The elements at the places [begin, end) of a permutation.
CursorPtr open_indexed(const Pass& pass, const Dataset& input, RandomStream random, int64_t total,
                       int64_t begin, int64_t end) {
  if (input.count().find_out() != total)
    throw data_error("split: the input no longer has {} elements; split it again", total);
  const Permutation order(total, random);
  return input.open(pass.selecting({end - begin, [=](std::span<int64_t> positions) {
                                      for (int64_t& position : positions) position += begin;
                                      order.apply(positions);
                                    }}));
}

/// The elements whose draw lies in [begin, end).
CursorPtr open_streaming(const Pass& pass, const Dataset& input, RandomStream random, int64_t begin,
                         int64_t end) {
  return reshaping_cursor(
      pass, input.open(pass.restarted_input()), [=](Block block, int64_t position) {
        return share_of(std::move(block), [&](int64_t row) {
          const auto draw = static_cast<int64_t>(random.below(kDrawRange, position + row));
          return draw >= begin && draw < end;
        });
      });
}

}  // namespace

std::vector<Dataset> split(const Dataset& input, const std::vector<double>& fractions,
                           int64_t seed) {
  check_same_in_every_epoch(input);
  const bool indexable = input.is_indexable();
  const int64_t total = indexable ? input.cardinality() : kDrawRange;
  const auto ends = boundaries(fractions, total);
  const RandomStream random(seed, Purpose::split, 0);
  std::vector<Dataset> parts;
  for (size_t part = 0; part < fractions.size(); ++part) {
    const int64_t begin = ends[part];
    const int64_t end = ends[part + 1];
    parts.emplace_back(
        Operator{.name = "split",
                 .arguments = fmt::format("{} {} {}", begin, end, seed),
                 .inputs = {input},
                 .cardinality = indexable ? end - begin : kUnknownCardinality,
                 .indexable = indexable,
                 .open =
                     [=](const Pass& pass) {
                       return indexable ? open_indexed(pass, input, random, total, begin, end)
                                        : open_streaming(pass, input, random, begin, end);
                     },
                 .fuses = indexable,
                 .picks_indices = indexable,
                 .passes_share = true,
                 .fields_read = same_fields,
                 .demands = check_same_in_every_epoch});
  }
  return parts;
}

}  // namespace feedmill
