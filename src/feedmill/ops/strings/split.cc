#include <algorithm>
#include <bit>

#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/space_bits.h"
#include "feedmill/ops/strings/utf8.h"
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
        spaces_(space_bits(characters_of(strings))) {}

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

ElementSpec rule(const Op& /*op*/, Specs args) {
  const Spec& input = args[0];
  expect_dtype(input, DType::string, "input");
  expect_not_sparse(input, "input");
  return Spec::with_ragged_rank(DType::string, *input.shape + Shape{kUnknown}, input.rank());
}

Tree split(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const auto* sep = call.op.find<std::string>("sep");
  const int64_t maxsplit = call.op.get<int64_t>("maxsplit");
  const int64_t limit = maxsplit >= 0 ? maxsplit : kNoLimit;
  constexpr int64_t kTypicalPartBytes = 5;
  const int64_t count = tree.values.size();
  const int64_t characters = std::ssize(characters_of(tree.values));
  const int64_t expected = count + characters / kTypicalPartBytes;
  Array lengths = Array::allocate(DType::int64, count);
  tree.values = build_in_parts(
      DType::string, count, {kStringWork * expected, expected, characters},
      [&](int64_t begin, int64_t end, ArrayBuilder& parts) {
        const Array strings = tree.values.slice(begin, end - begin);
        const auto words =
            sep == nullptr || sep->empty() ? std::optional<WordSplitter>(strings) : std::nullopt;
        for (int64_t i = 0; i < strings.size(); ++i) {
          const int64_t before = parts.size();
          words ? words->split(i, limit, parts)
                : split_at(*sep, strings.string_at(i), limit, parts);
          lengths.mutable_data<int64_t>()[begin + i] = parts.size() - before;
        }
      });
  tree.axes.push_back(Axis::ragged(count, [&](int64_t i) { return integers_of(lengths)[i]; }));
  return tree;
}

/// The characters share the strings' bytes; only their offsets are new.
Tree unicode_split(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const Array strings = call.op.prepared<Utf8Repair>()(tree.values);
  const std::string_view text = characters_of(strings);
  const Array starts = tabulate(std::ssize(text) + 1, [=](int64_t i) {
    return i == std::ssize(text) || starts_character(text[i]);
  });
  const Axis bytes =
      Axis::ragged(strings.size(), [&](int64_t i) { return std::ssize(strings.string_at(i)); });
  tree.axes.push_back(Mask(starts.slice(0, std::ssize(text))).counts(bytes));
  tree.values = {DType::string, tree.leaves(), Mask(starts).places().items(),
                 strings.character_buffer().advanced(strings.data<int64_t>()[0])};
  return tree;
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op(
      "strings.split(input: tensor[string], sep: str = None, maxsplit: int = -1)",
      "Python's `split`. A scalar gives a vector, and anything else gains a ragged dimension.",
      rule, tree_kernel(split));
  define_op(
      "strings.unicode_split(input: tensor[string], input_encoding: str = 'UTF-8', errors: str = "
      "'replace', replacement_char: int = 65533)",
      "`split` into characters. Bytes that are not UTF-8 are replaced, or else `errors` is "
      "'ignore' or 'strict'.",
      rule, tree_kernel(unicode_split))
      .prepare = [](const Op& op) { return std::make_shared<Utf8Repair>(op); };
}

}  // namespace
}  // namespace feedmill
