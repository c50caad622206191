// Helpers for token sequences, each a composition of other ops.

#include "feedmill/ops/function.h"

namespace feedmill {
namespace {

using Operands = std::span<const Expr>;

/// An op on its first arguments, in the order of its parameters.
Expr op(std::string_view name, std::initializer_list<Argument> arguments) {
  return call_op(name, arguments, {});
}

Expr pair_of(const Expr& first, const Expr& second) {
  return Expr::nest(Nest<Expr>::tuple({first, second}));
}

bool is_by_character(const Op& self) {
  const auto& by = self.get<std::string>("by");
  if (by != "space" && by != "character")
    throw argument_error("by must be space or character, not {}", quote(by));
  return by == "character";
}

/// The size of the last axis, for each row of it.
Expr lengths_of(const Expr& sequences) { return op("RaggedTensor.row_lengths", {sequences, -1}); }

Expr tokenize(const Op& self, Operands args) {
  Expr tokens = op(is_by_character(self) ? "strings.unicode_split" : "strings.split", {args[0]});
  return self.get<bool>("padded")
             ? pair_of(op("RaggedTensor.to_tensor", {tokens}), lengths_of(tokens))
             : tokens;
}

Expr detokenize(const Op& self, Operands args) {
  const Expr tokens =
      args[1].is_none() ? args[0] : op("RaggedTensor.from_tensor", {args[0], args[1]});
  return op("strings.reduce_join", {tokens, -1, false, is_by_character(self) ? "" : " "});
}

Expr tokens_to_words(const Op& self, Operands args) {
  const auto& marker = self.get<std::string>("subword_token");
  if (marker.empty()) throw argument_error("subword_token is empty");
  const auto* is_spacer = self.find<bool>("is_spacer");
  const Expr is_marked = op("strings.starts_with", {args[0], marker});
  if (is_spacer != nullptr ? *is_spacer : marker == "▁" || marker == "Ġ")
    return op("ragged.cut", {args[0], is_marked});
  const Expr follows_joiner = op("roll", {op("strings.ends_with", {args[0], marker}), 1, -1});
  return op("ragged.cut", {args[0], op("math.logical_not",
                                       {op("math.logical_or", {is_marked, follows_joiner})})});
}

Expr add_sequence_controls(const Op& self, Operands args) {
  const auto* start_id = self.find<int64_t>("start_id");
  const auto* end_id = self.find<int64_t>("end_id");
  const auto pad = [](const int64_t* id) { return id != nullptr ? Argument({*id}) : Argument(); };
  const int64_t started = start_id != nullptr ? 1 : 0;
  if (args[1].is_none()) {
    const Expr ids = op("pad_along_dimension", {args[0], -1, pad(start_id), pad(end_id)});
    return pair_of(ids, lengths_of(ids));
  }
  const Expr width = op("shape", {args[0], DType::int64})[-1];
  const Expr lengths =
      op("gather", {op("range", {op("math.add", {width, 1})}), args[1]});  // Checks their range.
  Expr ids = op("pad_along_dimension",
                {args[0], -1, pad(start_id),
                 pad(end_id != nullptr ? &self.get<int64_t>("padding_value") : nullptr)});
  if (end_id != nullptr) {
    const Expr is_end = op("one_hot", {op("math.add", {lengths, started}),
                                       op("math.add", {width, started + 1}), true, false});
    ids = op("if_else", {is_end, *end_id, ids});
  }
  return pair_of(ids, op("math.add", {args[1], started + (end_id != nullptr ? 1 : 0)}));
}

[[gnu::constructor(kDefineOps)]] void define_strings_text_ops() {
  OpDefinition& tokenizer = define_op(
      "text.tokenize(text, by: str = 'space', padded: bool = False)",
      "Splits by white space or by 'character': one string into a vector, and a batch into a "
      "ragged value. If `padded`, the result is a tuple of dense tokens and their lengths.");
  tokenizer.expand = tokenize;
  tokenizer.result_count = [](const Op& self) { return self.get<bool>("padded") ? 2 : 0; };
  define_op(
      "text.detokenize(tokens, lengths: tensor[int64] = None, by: str = 'space')",
      "Undoes `tokenize`, for one sequence, a ragged batch, or a padded batch with its lengths.")
      .expand = detokenize;
  define_op("text.tokens_to_chars(tokens)", "A ragged value with the characters of each token.")
      .expand = [](const Op&, Operands args) { return op("strings.unicode_split", {args[0]}); };
  define_op("text.tokens_to_words(tokens, subword_token: str = '￭', is_spacer: bool = None)",
            "Groups subwords into words, along one more ragged axis. A spacer starts a word, and a "
            "joiner at either end of a subword ties it to its neighbour. By default, ▁ and Ġ are "
            "spacers and all other markers joiners.")
      .expand = tokens_to_words;
  OpDefinition& controls = define_op(
      "text.add_sequence_controls(ids, lengths: tensor[int64] = None, start_id: int = None, "
      "end_id: int = None, padding_value: int = 0)",
      "Puts `start_id` before and `end_id` after one sequence, those of a ragged batch, or those "
      "of a padded batch with its lengths. The result is a tuple of the ids and their lengths.");
  controls.expand = add_sequence_controls;
  controls.result_count = [](const Op&) { return 2; };
  define_op("text.word_count(tokens)",
            "The number of tokens in each row of a ragged or sparse matrix.")
      .expand = [](const Op&, Operands args) { return op("RaggedTensor.row_lengths", {args[0]}); };
}

}  // namespace
}  // namespace feedmill
