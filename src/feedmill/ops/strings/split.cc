#include <algorithm>
#include <bit>

#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/space_bits.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

/// Splits at white space. It steps from one edge of a word to the next in a bitmap of the spaces,
/// since a loop over characters would mispredict a branch for each word.
class WordSplitter {
 public:
  explicit WordSplitter(const Array& strings)
      : strings_(strings),
        base_(strings.data<int64_t>()[0]),
        spaces_(space_bits({strings.characters() + base_,
                            strings.characters() + strings.data<int64_t>()[strings.size()]})) {}

  void split(int64_t string, int64_t splits_left, ArrayBuilder& parts) const {
    int64_t at = strings_.data<int64_t>()[string] - base_;
    const int64_t end = strings_.data<int64_t>()[string + 1] - base_;
    if (splits_left > 0) at = next<false>(at, end);
    for (; splits_left > 0; --splits_left) {
      if (at == end) return;
      const int64_t word_end = next<true>(at, end);
      parts.append_substring(strings_, base_ + at, word_end - at);
      at = next<false>(word_end, end);
    }
    parts.append_substring(strings_, base_ + at, end - at);  // Even if empty, as in TensorFlow.
  }

 private:
  /// The first place from `at` on that is a space, or is none; `end` if that comes first.
  template <bool Space>
  int64_t next(int64_t at, int64_t end) const {
    constexpr int kUsableBits = 56;
    for (; at < end; at += kUsableBits) {
      uint64_t bits = 0;
      std::memcpy(&bits, spaces_.data() + at / 8, sizeof(bits));
      bits = (Space ? bits : ~bits) >> (at % 8);
      if (bits != 0) return std::min(at + std::countr_zero(bits), end);
    }
    return end;
  }

  const Array& strings_;
  int64_t base_;
  std::vector<uint8_t> spaces_;
};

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
  expect_not_sparse(input, "input");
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
  const auto words = sep.empty() ? std::optional<WordSplitter>(input.values) : std::nullopt;
  const Layout by_string = layout_of_lengths(input.values.size(), [&](int64_t i) {
    const int64_t before = parts.size();
    words ? words->split(i, limit, parts) : split_at(sep, input.values.string_at(i), limit, parts);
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
