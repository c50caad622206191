#include "feedmill/ops/sparse/order.h"

#include <algorithm>
#include <numeric>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"

namespace feedmill {
namespace {

std::strong_ordering compare(const Entries& entries, int64_t a, int64_t b) {
  const int64_t* left = entries.indices + a * entries.rank;
  const int64_t* right = entries.indices + b * entries.rank;
  for (int64_t axis = 0; axis < entries.rank; ++axis) {
    if (left[axis] != right[axis]) return left[axis] <=> right[axis];
  }
  return std::strong_ordering::equal;
}

Error repeated_index(const Shape& index) {
  return data_error("the index {} is repeated; sparse.coalesce sums repeated entries",
                    to_string(index));
}

struct Addend {
  int64_t from;  // Among the input's values.
  int64_t to;    // Among the output's.
};

Array with_added(Array sums, const Array& values, std::span<const Addend> addends) {
  const DType dtype = values.dtype();
  const DType working = is_half(dtype) ? DType::float32 : dtype;
  const Array terms = cast_values(values, working);
  sums = cast_values(std::move(sums), working);
  const BinaryLoop add =
      binary_loop(dtype == DType::boolean ? Binary::logical_or : Binary::add, working);
  const int64_t size = item_size(working);
  for (const Addend& addend : addends) {
    std::byte* sum = sums.mutable_data() + addend.to * size;
    add(sum, terms.data() + addend.from * size, sum, 1);
  }
  return cast_values(std::move(sums), dtype);
}

Column sorted(const Column& input, bool sum_repeats) {
  int64_t canonical_rows = 0;
  while (canonical_rows < input.rows() && is_canonical(entries_of(input, canonical_rows)))
    ++canonical_rows;
  if (canonical_rows == input.rows()) return input;

  const int64_t rank = input.rank();
  const DenseColumn& values = input.stored();
  std::vector<Range> kept;
  std::vector<Addend> addends;
  ArrayBuilder indices(DType::int64, input.indices().values.size());
  int64_t total = 0;
  const Layout layout = layout_of_lengths(input.rows(), [&](int64_t row) {
    const Entries entries = entries_of(input, row);
    const int64_t first = values.layout.begin(row);
    const int64_t total_before = total;
    const auto keep = [&](int64_t entry, int64_t count) {
      kept.push_back({0, first + entry, count});
      std::copy_n(entries.index(entry).data(), count * rank, indices.extend<int64_t>(count * rank));
      total += count;
    };
    if (is_canonical(entries)) {
      keep(0, entries.count);
      return entries.count;
    }
    const std::vector<int64_t> order = row_major_order(entries);
    for (size_t i = 0; i < order.size(); ++i) {
      if (i == 0 || compare(entries, order[i - 1], order[i]) < 0) {
        keep(order[i], 1);
      } else if (sum_repeats) {
        addends.push_back({first + order[i], total - 1});
      } else {
        throw repeated_index(Shape(entries.index(order[i])));
      }
    }
    return total - total_before;
  });
  Array result = join(std::array{&values.values}, kept);
  if (!addends.empty()) result = with_added(std::move(result), values.values, addends);
  return Column::sparse({layout.with_inner_shape({rank}), indices.finish()},
                        {layout, std::move(result)}, input.dense_shape());
}

void define_sort(std::string name, bool sum_repeats) {
  const auto rule = [=](const Op&, std::span<const Spec> args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "sp_input");
    if (sum_repeats && !is_plain(args[0].dtype)) {
      throw type_error("{} values cannot be summed", name_of(args[0].dtype));
    }
    return args[0];
  };
  define_op({std::move(name), rule,
             [=](const Call& call) -> Columns { return sorted(call.args[0], sum_repeats); }});
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_sort("sparse.reorder", /*sum_repeats=*/false);
  define_sort("sparse.coalesce", /*sum_repeats=*/true);
}

}  // namespace

bool is_canonical(const Entries& entries) {
  for (int64_t entry = 1; entry < entries.count; ++entry) {
    if (compare(entries, entry - 1, entry) >= 0) return false;
  }
  return true;
}

std::vector<int64_t> row_major_order(const Entries& entries) {
  std::vector<int64_t> order(entries.count);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    const auto by_index = compare(entries, a, b);
    return by_index != 0 ? by_index < 0 : a < b;
  });
  return order;
}

void check_no_repeats(const Entries& entries, const Shape& prefix) {
  if (is_canonical(entries)) return;
  const std::vector<int64_t> order = row_major_order(entries);
  for (size_t i = 1; i < order.size(); ++i) {
    if (compare(entries, order[i - 1], order[i]) == 0) {
      throw repeated_index(prefix + Shape(entries.index(order[i])));
    }
  }
}

}  // namespace feedmill
