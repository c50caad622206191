// The ops that join strings.

#include <algorithm>

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/ragged/broadcast.h"
#include "feedmill/ops/ragged/overlay.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/ops/strings/each_string.h"

namespace feedmill {
namespace {

void expect_strings(const Spec& spec, std::string_view name) {
  expect_not_sparse(spec, name);
  expect_dtype(spec, DType::string, name);
}

ElementSpec join_rule(const Op& /*op*/, Specs args) {
  Spec result = args[0];
  for (const Spec& input : args) {
    expect_strings(input, "each of inputs");
    result = broadcast_specs(result, input);
  }
  return result;
}

Tree join(const Call& call) {
  std::vector<Tree> trees;
  for (const Column& input : call.args) trees.push_back(tree_of(input));
  broadcast(trees);
  const std::string_view separator = call.op.get<std::string>("separator");
  const int64_t count = trees[0].values.size();
  int64_t characters = 0;
  for (const Tree& tree : trees)
    characters += std::ssize(characters_of(tree.values)) + count * std::ssize(separator);
  return {trees[0], build_strings(count, count, characters, [&](int64_t i, ArrayBuilder& out) {
            append_joined(
                std::ssize(trees), separator,
                [&](int64_t input) { return trees[input].values.string_at(i); }, out);
          })};
}

Array join_runs(const Array& strings, const Axis& runs, std::string_view separator) {
  if (separator.empty()) {
    const Array offsets = tabulate(
        runs.parents() + 1, [&](int64_t run) { return strings.data<int64_t>()[runs.begin(run)]; });
    return {DType::string, runs.parents(), offsets.items(), strings.character_buffer()};
  }
  const int64_t characters =
      std::ssize(characters_of(strings)) + strings.size() * std::ssize(separator);
  return build_strings(
      runs.parents(), runs.parents(), characters, [&](int64_t run, ArrayBuilder& out) {
        append_joined(
            runs.count(run), separator,
            [&, first = runs.begin(run)](int64_t i) { return strings.string_at(first + i); }, out);
      });
}

/// Leaves size 1 along the axis.
Tree join_along(const Tree& tree, int64_t axis, std::string_view separator) {
  if (axis == tree.rank() - 1) {
    Frame frame = tree.outer(axis);
    frame.add_uniform(1);
    return {std::move(frame), join_runs(tree.values, tree.axes[axis], separator)};
  }
  Overlay laid = overlay(tree, axis);
  std::vector<int64_t> targets;
  std::vector<int64_t> counts(laid.frame.leaves());
  for (int64_t run = 0; run < laid.runs.parents(); ++run) {
    for (int64_t i = 0; i < laid.runs.count(run); ++i)
      ++counts[targets.emplace_back(integers_of(laid.places)[run] + i)];
  }
  const Array grouped =
      take(tree.values, integers_of(sort_entries({targets.data(), std::ssize(targets), 1}).order));
  const Axis runs = Axis::ragged(std::ssize(counts), [&](int64_t leaf) { return counts[leaf]; });
  return {std::move(laid.frame), join_runs(grouped, runs, separator)};
}

ElementSpec reduce_rule(const Op& op, Specs args) {
  expect_strings(args[0], "inputs");
  return reduced_spec(args[0], chosen_axes(op, args[0].rank()), op.get<bool>("keepdims"));
}

Columns reduce_join(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const std::string_view separator = call.op.get<std::string>("separator");
  const Shape chosen = chosen_axes(call.op, tree.rank());
  if (const auto* given = call.op.find<Shape>("axis")) {
    std::vector<int64_t> axes;
    for (const int64_t axis : *given) axes.push_back(normalize_axis(axis, tree.rank()));
    if (call.args[0].kind == Kind::ragged)
      std::ranges::sort(axes, std::greater());  // As TensorFlow does.
    for (const int64_t axis : axes) tree = join_along(tree, axis, separator);
  } else {
    tree.values = join_runs(tree.values, tree.merged(0, tree.rank()), separator);
    tree.axes.assign(tree.rank(), Axis::uniform(tree.rows, 1));
  }
  return reduced_column(std::move(tree), chosen, call.result.leaf());
}

/// The n-grams of one width in a sequence that has `padding` pads on each side.
struct Grams {
  int64_t width;
  int64_t padding;

  int64_t count(int64_t length) const {
    return std::max<int64_t>(length + 2 * padding - width + 1, 0);
  }
};

struct GramPlan : Opaque {
  static constexpr int64_t kMaxWidth = 1 << 16;

  GramPlan(const Op& op, bool has_pads) : keeps_short(op.get<bool>("preserve_short_sequences")) {
    const auto* given = op.find<int64_t>("padding_width");
    if (given != nullptr && !has_pads) throw argument_error("padding_width needs pad_values");
    if (given != nullptr) expect_at_least(*given, 1, "padding_width");
    padding = !has_pads ? 0 : std::min(given != nullptr ? *given : kMaxWidth, kMaxWidth);
    for (const int64_t width : op.get<Shape>("ngram_width")) {
      if (width < 1 || width > kMaxWidth)
        throw argument_error("ngram_width must be from 1 to {}, not {}", kMaxWidth, width);
      all.push_back({width, std::min(padding, width - 1)});
    }
    if (all.empty()) throw argument_error("ngram_width is empty");
  }

  int64_t regular_count(int64_t length) const {
    int64_t total = 0;
    for (const Grams& grams : all) total += grams.count(length);
    return total;
  }
  bool is_short(int64_t length) const {
    return keeps_short && length > 0 && regular_count(length) == 0;
  }
  int64_t count(int64_t length) const { return is_short(length) ? 1 : regular_count(length); }

  std::vector<Grams> all;
  int64_t padding;
  bool keeps_short;
};

ElementSpec ngrams_rule(const Op& op, Specs args) {
  expect_strings(args[0], "data");
  expect_min_rank(args[0], 1, "data");
  if (args.size() > 1) {
    expect_strings(args[1], "pad_values");
    if (args[1].rank() > 0 && *args[1].shape != Shape{2})
      throw argument_error("pad_values must be a string or a pair of them, but is {}",
                           to_string(args[1]));
  }
  const GramPlan plan(op, args.size() > 1);
  Spec result = args[0];
  int64_t& size = (*result.shape)[result.rank() - 1];
  if (size != kUnknown) size = plan.count(size);
  return result;
}

Tree ngrams(const Call& call) {
  const Tree tree = tree_of(call.args[0]);
  const GramPlan plan(call.op, call.args.size() > 1);
  const DenseColumn pads = call.fill_values("pad_values");
  const std::string_view separator = call.op.get<std::string>("separator");
  const Axis& sequences = tree.axes.back();
  Frame frame = tree.outer(tree.rank() - 1);
  const Axis by_row = frame.merged(0, frame.rank());
  frame.add_resized(sequences, [&](int64_t, int64_t length) { return plan.count(length); });
  const int64_t size = frame.leaves();
  return {std::move(frame),
          build_strings(
              sequences.parents(), size, 2 * std::ssize(characters_of(tree.values)) + size,
              [&](int64_t sequence, ArrayBuilder& out) {
                const int64_t first = sequences.begin(sequence);
                const int64_t length = sequences.count(sequence);
                const int64_t left_pad =
                    pads.layout.is_repeated() ? 0 : pads.layout.begin(by_row.parent_of(sequence));
                const auto token = [&](int64_t i) {
                  return i >= 0 && i < length
                             ? tree.values.string_at(first + i)
                             : pads.values.string_at(left_pad + (i < 0 ? 0 : pads.layout.rank()));
                };
                const auto append = [&](const Grams& grams) {
                  for (int64_t start = -grams.padding; start < grams.count(length) - grams.padding;
                       ++start) {
                    append_joined(
                        grams.width, separator, [&](int64_t i) { return token(start + i); }, out);
                  }
                };
                plan.is_short(length) ? append({length + 2 * plan.padding, plan.padding})
                                      : void(std::ranges::for_each(plan.all, append));
              })};
}

[[gnu::constructor(kDefineOps)]] void define_strings_join_ops() {
  define_op("strings.join(inputs: list[string], separator: str = '')",
            "Joins the strings at each place of the inputs, which broadcast.", join_rule,
            tree_kernel(join));
  define_op(
      "strings.reduce_join(inputs: tensor[string], axis: ints = None, keepdims: bool = False, "
      "separator: str = '')",
      "Joins the strings along each given axis in turn, or all of them.", reduce_rule, reduce_join);
  define_op(
      "strings.ngrams(data: tensor[string], ngram_width: ints, separator: str = ' ', pad_values: "
      "tensor[string] = None, padding_width: int = None, preserve_short_sequences: bool = False)",
      "The n-grams along the last axis, for each width in turn. `pad_values`, a string or a pair, "
      "stands at the ends: `padding_width` times, and at most once less than the width. A sequence "
      "too short for any n-gram can be preserved as one.",
      ngrams_rule, tree_kernel(ngrams));
}

}  // namespace
}  // namespace feedmill
