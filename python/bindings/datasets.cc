#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "elements.h"
#include "feedmill/engine/node.h"
#include "feedmill/feedmill.h"
#include "nests.h"
#include "user_code.h"

namespace feedmill::python {
namespace {

using Int = std::optional<int64_t>;

Dataset from_memory(const char* name, Any tensors, Dataset (*make)(const Element&)) {
  const Element element =
      with_context(name, [&] { return to_element(tensors, Sharing::if_read_only); });
  std::optional<Dataset> dataset;
  without_gil([&] { dataset = make(element); });
  return *dataset;
}

void bind_sources(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("range", nb::overload_cast<int64_t, int64_t, int64_t, DType>(range));
  module.def(
      "from_tensors",
      [](Any tensors) { return from_memory("from_tensors", tensors, from_tensors); }, any);
  module.def(
      "from_tensor_slices",
      [](Any tensors) { return from_memory("from_tensor_slices", tensors, from_tensor_slices); },
      any);
  module.def("from_sparse_tensor_slices", [](Any tensor) {
    return from_memory("from_sparse_tensor_slices", tensor, [](const Element& whole) {
      return from_sparse_tensor_slices(whole.sparse());
    });
  });
  module.def(
      "from_generator",
      [](Any generator, Any signature) {
        const auto declared = to_spec(signature);
        return from_generator(generator_factory(generator, declared), {declared, with_gil});
      },
      any, any);
  module.def("text_lines", [](const nb::list& filenames, Int max_line_bytes) {
    std::vector<std::string> paths;
    for (const nb::handle path : filenames) paths.emplace_back(*text_of(path));
    return TextLineDataset(paths, {max_line_bytes.value_or(kDefaultMaxLineBytes)});
  });
}

void bind_element_transforms(nb::class_<Dataset>& dataset) {
  const auto any = nb::arg().none();
  dataset.def("map",
              [](const Dataset& self, Any expression) { return self | map(to_expr(expression)); });
  dataset.def(
      "map_callable",
      [](const Dataset& self, Any function, int64_t calls, Any signature, std::string version,
         Int batch_size) {
        const auto declared = to_spec(signature);
        return self | map(element_function(function, declared),
                          {calls, declared, std::move(version), with_gil, batch_size});
      },
      any, any, any, any, any);
  dataset.def("assign", [](const Dataset& self, std::string field, Any expression) {
    return self | assign(std::move(field), to_expr(expression));
  });
  dataset.def("assign_callable", [](const Dataset& self, std::string field, Any function) {
    return self | assign(std::move(field), element_function(function, {}), {.scope = with_gil});
  });
  dataset.def("filter", [](const Dataset& self, Any expression) {
    return self | filter(to_expr(expression));
  });
  dataset.def("filter_callable", [](const Dataset& self, Any function) {
    return self | filter(predicate(function), {.scope = with_gil});
  });
}

void bind_sequence_transforms(nb::class_<Dataset>& dataset) {
  const auto any = nb::arg().none();
  dataset.def("batch", [](const Dataset& self, int64_t size, bool drop) {
    return self | batch(size, {drop});
  });
  dataset.def(
      "padded_batch",
      [](const Dataset& self, int64_t size, Any shapes, Any values, bool drop) {
        const PaddedBatchOptions options = with_context("padded_batch", [&] {
          return PaddedBatchOptions{to_nest<Shape>(shapes, to_shape),
                                    to_element(values, Sharing::never), drop};
        });
        return self | padded_batch(size, options);
      },
      any, any, any, any);
  dataset.def("unbatch", [](const Dataset& self) { return self | unbatch(); });
  dataset.def("shuffle", [](const Dataset& self, Int buffer_size, Int seed, bool reshuffle) {
    return self | shuffle({buffer_size, seed, reshuffle});
  });
  dataset.def("repeat", [](const Dataset& self, int64_t count) { return self | repeat(count); });
  dataset.def("take", [](const Dataset& self, int64_t count) { return self | take(count); });
  dataset.def("split", split);
  dataset.def("prefetch", [](const Dataset& self, int64_t size) { return self | prefetch(size); });
  dataset.def("with_options", [](const Dataset& self, Int threads, Int memory_limit,
                                 std::optional<bool> optimize, Int block_rows) {
    return self | with_options({threads, memory_limit, optimize, block_rows});
  });
}

}  // namespace

void bind_datasets(nb::module_& module) {
  nb::class_<Dataset> dataset(module, "Dataset");
  dataset.def("cardinality", &Dataset::cardinality);
  dataset.def("known_spec", [](const Dataset& self) -> nb::object {
    const std::optional<ElementSpec> spec = self.known_spec();
    if (!spec) return nb::none();
    return nb::make_tuple(from_spec(*spec));
  });
  dataset.def("undecided_part", &Dataset::undecided_part);
  dataset.def("operator_names", [](const Dataset& self) {
    std::vector<std::string> names;
    self.node().for_each([&](const Node& node) { names.push_back(node.op.name); });
    return names;
  });
  module.def(
      "to_int", [](Any value, const std::string& name) { return to_int(value, name); },
      nb::arg().none(), nb::arg());
  bind_sources(module);
  bind_element_transforms(dataset);
  bind_sequence_transforms(dataset);
}

}  // namespace feedmill::python
