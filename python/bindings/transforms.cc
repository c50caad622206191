// The transforms, as methods of the native dataset. Python has checked the plain arguments.

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "elements.h"
#include "expressions.h"
#include "feedmill/transforms/assign.h"
#include "feedmill/transforms/batch.h"
#include "feedmill/transforms/batch_by_tokens.h"
#include "feedmill/transforms/bucket_by_sequence_length.h"
#include "feedmill/transforms/cache.h"
#include "feedmill/transforms/concatenate.h"
#include "feedmill/transforms/distribute.h"
#include "feedmill/transforms/edit_fields.h"
#include "feedmill/transforms/enumerate.h"
#include "feedmill/transforms/filter.h"
#include "feedmill/transforms/group_by_window.h"
#include "feedmill/transforms/ignore_errors.h"
#include "feedmill/transforms/interleave.h"
#include "feedmill/transforms/map.h"
#include "feedmill/transforms/pack.h"
#include "feedmill/transforms/padded_batch.h"
#include "feedmill/transforms/prefetch.h"
#include "feedmill/transforms/ragged_batch.h"
#include "feedmill/transforms/random_map.h"
#include "feedmill/transforms/rebatch.h"
#include "feedmill/transforms/rejection_resample.h"
#include "feedmill/transforms/repeat.h"
#include "feedmill/transforms/save.h"
#include "feedmill/transforms/scan.h"
#include "feedmill/transforms/shard.h"
#include "feedmill/transforms/shuffle.h"
#include "feedmill/transforms/skip.h"
#include "feedmill/transforms/split.h"
#include "feedmill/transforms/take.h"
#include "feedmill/transforms/take_while.h"
#include "feedmill/transforms/unbatch.h"
#include "feedmill/transforms/unique.h"
#include "feedmill/transforms/window.h"
#include "feedmill/transforms/with_options.h"
#include "integers.h"
#include "nests.h"
#include "user_code.h"

namespace feedmill::python {
namespace {

using Int = std::optional<int64_t>;
using Ints = std::vector<int64_t>;

/// Objects that may be None come in a tuple, since nanobind passes a bare None only on request.
using Objects = nb::tuple;

RowFunction to_row_function(Any function) {
  if (PyCallable_Check(function.ptr()) == 0) return to_expr(function);
  return {element_function(function, {}), {.scope = with_gil}};
}

/// From num_parallel_calls, output_signature, version, batch_size, and a process pool or None.
CallOptions to_call_options(const Objects& given) {
  return {nb::cast<int64_t>(given[0]),
          to_spec(given[1]),
          nb::cast<std::string>(given[2]),
          with_gil,
          nb::cast<Int>(given[3]),
          given[4].is_none() ? nullptr : block_starter(given[4], to_spec(given[1]))};
}

/// From Padding's fields, in their order.
Padding to_padding(const char* name, const Objects& given) {
  const auto field = [&](size_t index) { return to_element(given[index], Sharing::never); };
  return with_context(name, [&] {
    return Padding{to_nest<Shape>(given[0], to_shape),
                   field(1),
                   field(2),
                   field(3),
                   field(4),
                   field(5),
                   field(6)};
  });
}

std::string to_path(const nb::bytes& path) { return std::string(*text_of(path)); }

/// Binds `make(args...)`, which gives a Transform, as a method that applies it.
template <class... Args>
void define(nb::class_<Dataset>& dataset, const char* name, Transform (*make)(Args...)) {
  dataset.def(name, [make](const Dataset& self, Args... args) { return self | make(args...); });
}

void bind_maps(nb::class_<Dataset>& dataset) {
  define(
      dataset, "map", +[](Any function, const Objects& calls) {
        if (PyCallable_Check(function.ptr()) == 0) return map(to_expr(function));
        const CallOptions options = to_call_options(calls);
        return map(element_function(function, options.output_signature), options);
      });
  define(
      dataset, "random_map", +[](Any function, Int seed, const Objects& calls) {
        const CallOptions options = to_call_options(calls);
        return random_map(element_function(function, options.output_signature), seed, options);
      });
  define(
      dataset, "assign", +[](const std::string& field, Any value) {
        if (PyCallable_Check(value.ptr()) == 0) return assign(field, to_expr(value));
        return assign(field, element_function(value, {}), {.scope = with_gil});
      });
  define(
      dataset, "scan", +[](const Objects& state, Any function, const Objects& calls) {
        const Element initial =
            with_context("scan", [&] { return to_element(state[0], Sharing::never); });
        if (PyCallable_Check(function.ptr()) == 0) return scan(initial, to_expr(function));
        return scan(initial, element_function(function, {}), to_call_options(calls));
      });
  define(dataset, "select", select);
  define(dataset, "drop", drop);
  define(dataset, "rename", rename);
  define(dataset, "enumerate", enumerate);
}

void bind_choices(nb::class_<Dataset>& dataset) {
  define(dataset, "filter", +[](Any predicate) { return filter(to_row_function(predicate)); });
  define(
      dataset, "take_while", +[](Any predicate) { return take_while(to_row_function(predicate)); });
  define(
      dataset, "shuffle",
      +[](Int size, Int seed, bool reshuffle) { return shuffle({size, seed, reshuffle}); });
  define(
      dataset, "ignore_errors", +[](bool logs, Int most) { return ignore_errors({logs, most}); });
  define(
      dataset, "rejection_resample",
      +[](Any classes, const std::vector<double>& target, const std::vector<double>& initial,
          Int seed) {
        return rejection_resample(to_row_function(classes), target, {initial, seed});
      });
  define(
      dataset, "distribute", +[](int64_t rank, int64_t size, int remainder) {
        return distribute(rank, size, static_cast<Remainder>(remainder));
      });
  define(dataset, "take", take);
  define(dataset, "skip", skip);
  define(dataset, "shard", shard);
  define(dataset, "unique", unique);
  dataset.def("split", split);
}

void bind_batching(nb::class_<Dataset>& dataset) {
  define(dataset, "batch", +[](int64_t size, bool drops) { return batch(size, {drops}); });
  define(
      dataset, "padded_batch", +[](int64_t size, const Objects& padding, bool drops) {
        return padded_batch(size, {to_padding("padded_batch", padding), drops});
      });
  define(
      dataset, "sparse_batch",
      +[](int64_t size, Any shape) { return sparse_batch(size, to_shape(shape)); });
  define(
      dataset, "bucket_by_sequence_length",
      +[](Any length, const Ints& boundaries, const Ints& sizes, const Objects& padding,
          bool no_padding, bool drops, int64_t max_wait) {
        return bucket_by_sequence_length(
            to_row_function(length), boundaries, sizes,
            {to_padding("bucket_by_sequence_length", padding),
             to_element(padding[7], Sharing::never), no_padding, drops, max_wait});
      });
  define(
      dataset, "batch_by_tokens",
      +[](int64_t tokens, Any length, Int width, int64_t multiple, const Objects& padding,
          int64_t max_wait) {
        return batch_by_tokens(tokens, to_row_function(length),
                               {width, multiple, to_padding("batch_by_tokens", padding), max_wait});
      });
  define(
      dataset, "pack", +[](Any length, int mode, int overflow, int64_t buffer_size) {
        return pack(to_nest<int64_t>(length, [](Any size) { return to_int(size, "length"); }),
                    {static_cast<PackMode>(mode), static_cast<Overflow>(overflow), buffer_size});
      });
  define(dataset, "ragged_batch", ragged_batch);
  define(dataset, "rebatch", rebatch);
  define(dataset, "unbatch", unbatch);
}

void bind_nesting(nb::class_<Dataset>& dataset) {
  dataset.def("interleave", [](const Dataset& self, const std::string& name, Any function,
                               int64_t cycle_length, int64_t block_length, const Objects& calls) {
    const Dataset datasets =
        PyCallable_Check(function.ptr()) != 0
            ? datasets_of(name, self, element_function(function, {}), to_call_options(calls))
            : self | map(to_expr(function));
    return flattened(name, datasets, cycle_length, block_length);
  });
  define(
      dataset, "window", +[](int64_t size, Int shift, int64_t stride, bool drops) {
        return window(size, {shift, stride, drops});
      });
  define(
      dataset, "group_by_window",
      +[](Any key, Any reduce, Int size, const Objects& size_func, int64_t max_wait) {
        const auto sizes =
            size_func[0].is_none() ? std::nullopt : std::optional(to_row_function(size_func[0]));
        return group_by_window(to_row_function(key), element_function(reduce, {}),
                               {size, sizes, max_wait, {.scope = with_gil}});
      });
  define(dataset, "concatenate", static_cast<Transform (*)(const Dataset&)>(concatenate));
  define(dataset, "repeat", repeat);
}

void bind_running(nb::class_<Dataset>& dataset) {
  define(dataset, "cache", +[] { return cache(); });
  define(
      dataset, "file_cache", +[](const nb::bytes& path, const std::string& version) {
        return cache(to_path(path), {version});
      });
  define(
      dataset, "snapshot", +[](const nb::bytes& path, const std::string& version) {
        return snapshot(to_path(path), {version});
      });
  dataset.def("saving", [](const Dataset& self, const nb::bytes& path) {
    return saving(self, to_path(path));
  });
  define(dataset, "prefetch", prefetch);
  define(
      dataset, "with_options",
      +[](Int threads, Int memory_limit, std::optional<bool> optimize, Int block_rows) {
        return with_options({threads, memory_limit, optimize, block_rows});
      });
}

}  // namespace

void bind_transforms(nb::class_<Dataset>& dataset) {
  bind_maps(dataset);
  bind_choices(dataset);
  bind_batching(dataset);
  bind_nesting(dataset);
  bind_running(dataset);
}

}  // namespace feedmill::python
