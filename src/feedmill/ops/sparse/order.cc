#include "feedmill/ops/sparse/order.h"

#include "feedmill/ops/checks.h"
#include "feedmill/ops/sparse/entries.h"
#include "feedmill/ops/sparse/reduce.h"

namespace feedmill {
namespace {

void define_sort(std::string name, bool sums_repeats) {
  const auto rule = [=](const Op&, std::span<const Spec> args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "sp_input");
    if (sums_repeats && !is_plain(args[0].dtype)) {
      throw type_error("{} values cannot be summed", name_of(args[0].dtype));
    }
    return args[0];
  };
  const Kernel sort = per_element([=](const Op&, std::span<const Value> args) -> Element {
    return sums_repeats ? reduce_repeats(Reduction::sum, args[0].sparse())
                        : canonical(args[0].sparse());
  });
  const auto kernel = [=](const Call& call) -> Columns {
    for (int64_t row = 0; row < call.rows; ++row) {
      if (!is_canonical(entries_of(call.args[0], row))) return sort(call);
    }
    return std::move(call.args[0]);
  };
  define_op({std::move(name), rule, kernel});
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_sort("sparse.reorder", /*sums_repeats=*/false);
  define_sort("sparse.coalesce", /*sums_repeats=*/true);
}

}  // namespace
}  // namespace feedmill
