#include "feedmill/serialization/sparse_batches.h"

#include "feedmill/ops/checks.h"
#include "feedmill/ops/sparse/stack.h"
#include "feedmill/runtime/limits.h"

namespace feedmill {

Slices slices_of(const Column& minibatches) {
  return {unstack_sparse(minibatches), layout_of_lengths(minibatches.rows(), [&](int64_t row) {
            return minibatches.length(row);
          })};
}

void RowCollector::add(const Column& column, int64_t row) {
  if (sources_.empty() || sources_.back() != &column) {
    sources_.push_back(&column);
  } else if (Range& last = ranges_.back(); last.begin + last.count == row) {
    ++last.count;
    return;
  }
  ranges_.push_back({std::ssize(sources_) - 1, row, 1});
}

Column RowCollector::finish() const {
  if (ranges_.size() == 1) return sources_[0]->slice(ranges_[0].begin, ranges_[0].count);
  return join(sources_, ranges_);
}

ElementSpec stacked_items_spec(const Op& op, const Shape& leading) {
  const auto* rank = op.find<int64_t>("rank");
  if (rank != nullptr) {
    expect_at_least(*rank, leading.rank(), "rank");
    check_limit(Limit::max_rank, *rank, "the rank");
  }
  const auto* dtype = op.find<DType>("dtype");
  if (dtype == nullptr) return {};
  if (rank == nullptr) return Spec{Kind::sparse, *dtype};
  return Spec::sparse(*dtype, leading + Shape::filled(*rank - leading.rank(), kUnknown));
}

ItemCheck::ItemCheck(const Op& op, int64_t leading_rank) {
  if (const auto* dtype = op.find<DType>("dtype")) dtype_ = *dtype;
  if (const auto* rank = op.find<int64_t>("rank")) rank_ = *rank - leading_rank;
}

void ItemCheck::operator()(DType dtype, int64_t rank) {
  if (dtype_.value_or(dtype) != dtype) {
    throw data_error("its dtype is {}, not {}", name_of(dtype), name_of(*dtype_));
  }
  if (rank_.value_or(rank) != rank) throw data_error("its rank is {}, not {}", rank, *rank_);
  dtype_ = dtype;
  rank_ = rank;
}

Column ItemCheck::no_items() const {
  if (!dtype_ || !rank_) {
    throw data_error("an empty batch does not tell the result's {0}; pass {0}",
                     dtype_ ? "rank" : "dtype");
  }
  return empty_sparse_column(*dtype_, *rank_);
}

}  // namespace feedmill
