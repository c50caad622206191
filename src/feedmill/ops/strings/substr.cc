#include "feedmill/ops/literal.h"
#include "feedmill/ops/ragged/broadcast.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/utf8.h"

namespace feedmill {
namespace {

ElementSpec substr_rule(const Op& op, Specs args) {
  expect_dtype(args[0], DType::string, "input");
  expect_integers(args[1], "pos");
  expect_integers(args[2], "len");
  for (const Spec& arg : args) expect_not_sparse(arg, "each operand");
  counts_characters(op);
  return broadcast_specs(broadcast_specs(args[0], args[1]), args[2]);
}

/// Where the character that many after the one at `from` starts, or the end.
int64_t skip_characters(std::string_view text, int64_t from, int64_t count) {
  for (; from < std::ssize(text) && count > 0; --count) {
    for (++from; from < std::ssize(text) && !starts_character(text[from]);) ++from;
  }
  return from;
}

Tree substr(const Call& call) {
  std::array trees = {tree_of(call.args[0]), tree_of(call.args[1]), tree_of(call.args[2])};
  for (Tree& numbers : std::span(trees).subspan(1)) numbers.values = as_int64(numbers.values);
  broadcast(trees);
  const Array& strings = trees[0].values;
  const Dims positions = integers_of(trees[1].values);
  const Dims lengths = integers_of(trees[2].values);
  const bool by_character = counts_characters(call.op);
  return {trees[0],
          build_strings(
              strings.size(), strings.size(), std::ssize(characters_of(strings)),
              [&](int64_t i, ArrayBuilder& out) {
                const std::string_view text = strings.string_at(i);
                const int64_t size = by_character ? character_count(text) : std::ssize(text);
                if (positions[i] < -size || positions[i] > size)
                  throw data_error("pos {} is out of range for {}", positions[i], quote(text));
                int64_t first = positions[i] < 0 ? positions[i] + size : positions[i];
                int64_t count = lengths[i] < 0 ? size - first : std::min(lengths[i], size - first);
                if (by_character) {
                  first = skip_characters(text, 0, first);
                  count = skip_characters(text, first, count) - first;
                }
                out.append_substring(strings, strings.data<int64_t>()[i] + first, count);
              })};
}

[[gnu::constructor(kDefineOps)]] void define_strings_substr_ops() {
  define_op(
      "strings.substr(input: tensor[string], pos: tensor[int64], len: tensor[int64], unit: str = "
      "'BYTE')",
      "At most `len` bytes, or characters for the unit 'UTF8_CHAR', from `pos` on. A negative "
      "`pos` counts from the end, and a negative `len` takes all. All three broadcast.",
      substr_rule, tree_kernel(substr));
}

}  // namespace
}  // namespace feedmill
