#include "feedmill/transforms/group_by_window.h"

#include "feedmill/engine/signature.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/transforms/interleave.h"
#include "feedmill/transforms/windows_of.h"

namespace feedmill {
namespace {

/// From tuples of an element and its key, or of such a tuple and a size.
Columns keys_and_sizes(const Columns& rows, std::optional<int64_t> window_size) {
  const Columns pairs = window_size ? rows : rows.child(0);
  const Array keys = numbers_in(pairs, "key_func");
  const Array sizes = window_size ? Array() : numbers_in(rows, "window_size_func");
  return beside_numbers(pairs.child(0),
                        tabulate(2 * keys.size(),
                                 [&](int64_t i) {
                                   if (i % 2 == 0) return integers_of(keys)[i / 2];
                                   const int64_t size =
                                       window_size ? *window_size : integers_of(sizes)[i / 2];
                                   expect_at_least(size, 1, "the window size");
                                   return size;
                                 }),
                        keys.size());
}

}  // namespace

Transform group_by_window(const RowFunction& key_func, ElementFunction reduce_func,
                          const GroupOptions& options) {
  const std::string name = "group_by_window";
  const std::optional<int64_t> size = options.window_size;
  const Collecting buckets = with_context(name, [&] {
    if (size.has_value() == options.window_size_func.has_value())
      throw argument_error("give window_size or window_size_func, and only one");
    expect_at_least(size.value_or(1), 1, "window_size");
    return by_key(options.max_wait, false);
  });
  return [=, reduce_func = std::move(reduce_func)](const Dataset& input) {
    const Dataset pairs = key_func.beside(name, input);
    Collecting collecting = buckets;
    collecting.measure = [=](const Columns& rows) { return keys_and_sizes(rows, size); };
    collecting.combine = [=](std::span<const Group> groups) {
      const Joined joined(groups);
      const Array keys =
          tabulate(std::ssize(groups), [&](int64_t group) { return groups[group].tag; });
      return Columns::tuple(
          {DenseColumn::scalars(keys),
           windows_of(settled_spec(input, joined.rows.columns), joined.rows, joined.groups)});
    };
    const Dataset windows({
        .name = name,
        .arguments = fmt::format("{} {}", size.value_or(0), options.max_wait),
        .inputs = {size ? pairs : options.window_size_func->of_second().beside(name, pairs)},
        .spec =
            [=](const ElementSpec& spec) {
              checked_number(size ? spec : checked_number(spec, "window_size_func"), "key_func");
              return ElementSpec::tuple(
                  {Spec::dense(DType::int64, {}), Spec::dense(DType::variant, {})});
            },
        .reads_values = true,
        .open = opener_of(std::move(collecting)),
        .is_helper = true,
    });
    return flattened(name, datasets_of(name, windows, reduce_func, options.calls));
  };
}

}  // namespace feedmill
