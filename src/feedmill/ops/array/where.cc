#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/expr.h"
#include "feedmill/ops/ragged/broadcast.h"

namespace feedmill {
namespace {

ElementSpec select_rule(const Op& /*op*/, Specs args) {
  for (const Spec& arg : args) expect_not_sparse(arg, "each operand");
  expect_dtype(args[0], DType::boolean, "condition");
  return broadcast_specs(broadcast_specs(args[1], args[2]), args[0]);
}

template <class Word>
Buffer select_words(const Array& condition, const Array& x, const Array& y) {
  return tabulate(x.size(),
                  [bools = condition.data<uint8_t>(), a = x.data<Word>(),
                   b = y.data<Word>()](int64_t i) {
                    const Word mask = bools[i] != 0 ? ~Word{} : Word{};
                    return static_cast<Word>((a[i] & mask) | (b[i] & ~mask));
                  })
      .items();
}

Tree select(const Call& call) {
  std::array trees = {tree_of(call.args[0]), tree_of(call.args[1]), tree_of(call.args[2])};
  broadcast(trees);
  const Array& condition = trees[0].values;
  const Array& x = trees[1].values;
  const Array& y = trees[2].values;
  const int64_t size = is_plain(x.dtype()) ? item_size(x.dtype()) : 0;
  const auto words = size == 1   ? select_words<uint8_t>
                     : size == 2 ? select_words<uint16_t>
                     : size == 4 ? select_words<uint32_t>
                     : size == 8 ? select_words<uint64_t>
                                 : nullptr;
  if (words != nullptr) return {trees[0], {x.dtype(), x.size(), words(condition, x, y)}};
  return rearrange(trees[0], Axis::uniform(x.size(), 1), std::array{Nodes(y), Nodes(x)},
                   [&](int64_t begin, int64_t end, Picker& picker) {
                     for (int64_t i = begin; i < end; ++i)
                       picker.add(condition.data<uint8_t>()[i] != 0 ? 1 : 0, i);
                   });
}

Expr where(const Op& /*op*/, std::span<const Expr> args) {
  if (args[1].is_none() != args[2].is_none()) throw argument_error("give both x and y, or neither");
  if (!args[1].is_none()) return Expr::apply(Op("if_else"), {args.begin(), args.end()});
  return Expr::apply(Op("SparseTensor.indices"),
                     {Expr::apply(Op("SparseTensor.from_dense"), {args[0]})});
}

[[gnu::constructor(kDefineOps)]] void define_array_where_ops() {
  define_op("if_else(condition: tensor[bool], x: T, y: T)",
            "`x` where `condition` is true, and else `y`. All three broadcast.", select_rule,
            tree_kernel(select));
  define_op("where(condition, x = None, y = None)",
            "`if_else`; without `x` and `y`, the indices of the values that are not zero, as an "
            "int64 matrix.")
      .expand = where;
}

}  // namespace
}  // namespace feedmill
