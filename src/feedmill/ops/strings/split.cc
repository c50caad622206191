#include <algorithm>
#include <bit>

#include "feedmill/io/marks.h"
#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/strings/ascii.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/utf8.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

/// Splits some strings at white space, and writes how many words each has. It finds the edges of
/// all words in bitmaps first, since a loop over characters would mispredict a branch for each
/// word.
void split_words(const Array& strings, ArrayBuilder& parts, int64_t* lengths) {
  const std::string_view text = characters_of(strings);
  const int64_t* const offsets = strings.data<int64_t>();
  const size_t size = text.size() / 64 + 1;
  std::vector<uint64_t> firsts(size + 1);
  std::vector<uint64_t> lasts(size + 1);
  for (int64_t i = 0; i < strings.size(); ++i)
    firsts[(offsets[i] - offsets[0]) / 64] |= uint64_t{1} << (offsets[i] - offsets[0]) % 64;
  mark_non_spaces(text, lasts.data());
  for (uint64_t i = 0, before = 0; i < size; ++i) {
    const uint64_t starts = firsts[i];
    const uint64_t letters = lasts[i];
    firsts[i] = letters & (~(letters << 1 | before >> 63) | starts);
    lasts[i] = letters & (~(letters >> 1 | lasts[i + 1] << 63) | starts >> 1 | firsts[i + 1] << 63);
    before = letters;
  }
  const Buffer places = Buffer::allocate(std::ssize(text) + kSpareMarks, 2 * sizeof(uint32_t));
  auto* const begins = places.data<uint32_t>();
  auto* const ends = begins + text.size() + kSpareMarks;
  const int64_t words = find_set_bits(firsts, begins);
  find_set_bits(lasts, ends);
  for (int64_t i = 0; i < words; ++i)
    parts.append_substring(strings, offsets[0] + begins[i], ends[i] + 1 - begins[i]);

  std::vector<int64_t> words_before(size + 1);
  for (size_t i = 0; i < size; ++i)
    words_before[i + 1] = words_before[i] + std::popcount(firsts[i]);
  for (int64_t i = 0, done = 0; i < strings.size(); ++i) {
    const int64_t end = offsets[i + 1] - offsets[0];
    lengths[i] = words_before[end / 64] +
                 std::popcount(firsts[end / 64] & ((uint64_t{1} << end % 64) - 1)) - done;
    done += lengths[i];
  }
}

void split_at_spaces(std::string_view text, int64_t splits_left, ArrayBuilder& parts) {
  if (splits_left > 0) text = without_leading_space(text);
  for (; splits_left > 0; --splits_left) {
    if (text.empty()) return;
    const size_t length = std::ranges::find_if(text, is_ascii_space) - text.begin();
    parts.append_string(text.substr(0, length));
    text = without_leading_space(text.substr(length));
  }
  parts.append_string(text);  // Even if empty, as in TensorFlow.
}

void split_at(std::string_view sep, std::string_view text, int64_t splits_left,
              ArrayBuilder& parts) {
  for (size_t at = 0; splits_left-- > 0 && (at = text.find(sep)) != std::string_view::npos;) {
    parts.append_string(text.substr(0, at));
    text.remove_prefix(at + sep.size());
  }
  parts.append_string(text);
}

ElementSpec string_split_rule(const Op& /*op*/, Specs args) {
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
  constexpr int64_t kCachedBytes = 32 << 10;
  constexpr int64_t kMostMarkedBytes = 64 << 20;
  const int64_t count = tree.values.size();
  const int64_t characters = std::ssize(characters_of(tree.values));
  const int64_t expected = count + characters / kTypicalPartBytes;
  Array lengths = Array::allocate(DType::int64, count);
  tree.values = build_in_parts(
      count, {expected, characters}, [&](int64_t begin, int64_t end, ArrayBuilder& parts) {
        const bool at_spaces = sep == nullptr || sep->empty();
        const int64_t* const offsets = tree.values.data<int64_t>();
        while (begin < end) {
          const int64_t in_cache =
              std::upper_bound(offsets + begin, offsets + end + 1, offsets[begin] + kCachedBytes) -
              offsets - begin - 1;
          int64_t* const out = lengths.mutable_data<int64_t>() + begin;
          const int64_t taken = std::max<int64_t>(in_cache, 1);
          const bool is_plain = at_spaces && maxsplit < 0 &&
                                offsets[begin + taken] - offsets[begin] < kMostMarkedBytes;
          if (is_plain) split_words(tree.values.slice(begin, taken), parts, out);
          for (int64_t i = 0; !is_plain && i < taken; ++i) {
            const int64_t before = parts.size();
            const std::string_view text = tree.values.string_at(begin + i);
            at_spaces ? split_at_spaces(text, limit, parts) : split_at(*sep, text, limit, parts);
            out[i] = parts.size() - before;
          }
          begin += taken;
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

[[gnu::constructor(kDefineOps)]] void define_strings_split_ops() {
  define_op(
      "strings.split(input: tensor[string], sep: str = None, maxsplit: int = -1)",
      "Python's `split`. A scalar gives a vector, and anything else gains a ragged dimension.",
      string_split_rule, tree_kernel(split));
  define_op(
      "strings.unicode_split(input: tensor[string], input_encoding: str = 'UTF-8', errors: str = "
      "'replace', replacement_char: int = 65533)",
      "`split` into characters. Bytes that are not UTF-8 are replaced, or else `errors` is "
      "'ignore' or 'strict'.",
      string_split_rule, tree_kernel(unicode_split))
      .prepare = [](const Op& op) { return std::make_shared<Utf8Repair>(op); };
}

}  // namespace
}  // namespace feedmill
