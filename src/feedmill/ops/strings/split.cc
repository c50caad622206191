#include <algorithm>

#include "feedmill/ops/strings/each_string.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

void split_at_space(std::string_view text, int64_t splits_left, ArrayBuilder& parts) {
  if (splits_left > 0) text = without_leading_space(text);
  for (; splits_left > 0; --splits_left) {
    if (text.empty()) return;
    const auto* end =
        std::find_if(text.begin(), text.end(), [](char c) { return is_ascii_space(c); });
    parts.append_string({text.begin(), end});
    text = without_leading_space({end, text.end()});
  }
  parts.append_string(text);  // Even if it is empty, as in TensorFlow.
}

void split_at(std::string_view sep, std::string_view text, int64_t splits_left,
              ArrayBuilder& parts) {
  for (size_t at = 0; splits_left-- > 0 && (at = text.find(sep)) != std::string_view::npos;) {
    parts.append_string(text.substr(0, at));
    text.remove_prefix(at + sep.size());
  }
  parts.append_string(text);
}

ElementSpec rule(const Op& op, std::span<const Spec> args) {
  const Spec& input = args[0];
  expect_dtype(input, DType::string, "input");
  if (input.kind == Kind::sparse) throw type_error("input must be dense or ragged, not sparse");
  op.get<std::string>("sep");
  op.get<int64_t>("maxsplit");
  if (input.rank() == 0) return Spec::dense(DType::string, {kUnknown});
  return Spec::ragged(DType::string,
                      input.shape->before_axis(1) + Shape::filled(input.rank(), kUnknown),
                      input.rank());
}

/// Splits that cut each row's `count(row)` items at `position(row, i)`, for i up to the count.
template <class Count, class Position>
DenseColumn splits_of(int64_t rows, const Count& count, const Position& position) {
  ArrayBuilder splits(DType::int64);
  Layout layout = layout_of_lengths(rows, [&](int64_t row) {
    const int64_t items = count(row);
    for (int64_t i = 0; i <= items; ++i) splits.append_int64(position(row, i));
    return items + 1;
  });
  return {std::move(layout), splits.finish()};
}

Columns kernel(const Call& call) {
  const DenseColumn input = call.args[0].stored().unrepeated();
  const auto& sep = call.op.get<std::string>("sep");
  const int64_t maxsplit = call.op.get<int64_t>("maxsplit");
  const int64_t limit = maxsplit >= 0 ? maxsplit : kNoLimit;
  constexpr int64_t kTypicalPartBytes = 5;
  ArrayBuilder parts(DType::string, input.values.nbytes() / kTypicalPartBytes,
                     input.values.nbytes());
  const Layout by_string = layout_of_lengths(input.values.size(), [&](int64_t i) {
    const int64_t before = parts.size();
    const std::string_view text = input.values.string_at(i);
    sep.empty() ? split_at_space(text, limit, parts) : split_at(sep, text, limit, parts);
    return parts.size() - before;
  });
  const Layout& rows = input.layout;
  if (rows.rank() == 0) return DenseColumn{by_string, parts.finish()};

  const auto parts_before = [&](int64_t row, int64_t string) {
    return by_string.begin(rows.begin(row) + string) - by_string.begin(rows.begin(row));
  };
  Column result = call.args[0].with_stored(
      {layout_of_lengths(call.rows,
                         [&](int64_t row) { return parts_before(row, rows.count(row)); }),
       parts.finish()});
  result.kind = Kind::ragged;
  for (int64_t axis = 1; axis < rows.rank(); ++axis) {  // Dense dimensions become ragged ones.
    result.parts.push_back(splits_of(
        call.rows, [&](int64_t row) { return element_count(rows.shape(row).before_axis(axis)); },
        [&](int64_t row, int64_t i) { return i * rows.dim(row, axis); }));
  }
  result.parts.push_back(splits_of(
      call.rows, [&](int64_t row) { return rows.count(row); }, parts_before));
  return result;
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"strings.split", rule, kernel, {DType::string}});
}

}  // namespace
}  // namespace feedmill
