#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "elements.h"
#include "feedmill/engine/epochs.h"
#include "feedmill/engine/nested.h"
#include "feedmill/engine/node.h"
#include "feedmill/ops/literal.h"
#include "feedmill/sources/from_generator.h"
#include "feedmill/sources/from_sparse_tensor_slices.h"
#include "feedmill/sources/from_tensor_slices.h"
#include "feedmill/sources/from_tensors.h"
#include "feedmill/sources/load.h"
#include "feedmill/sources/range.h"
#include "feedmill/transforms/choose_from_datasets.h"
#include "feedmill/transforms/sample_from_datasets.h"
#include "feedmill/transforms/zip.h"
#include "integers.h"
#include "nests.h"
#include "user_code.h"

namespace feedmill::python {
namespace {

using Int = std::optional<int64_t>;

/// What a source in memory was made of, for pickling. It shares the source's memory.
struct Snapshot {
  Element element;
};

std::pair<Dataset, Snapshot> from_memory(const char* name, Any tensors,
                                         Dataset (*make)(const Element&)) {
  const Element element =
      with_context(name, [&] { return to_element(tensors, Sharing::if_read_only); });
  std::optional<Dataset> dataset;
  without_gil([&] { dataset = make(element); });
  return {*dataset, {element}};
}

void bind_sources(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Snapshot>(module, "Snapshot").def("value", [](const Snapshot& self) {
    return from_element(self.element.map(settle), {.takes_frozen = true});
  });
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
}

void bind_combinations(nb::module_& module) {
  module.def("counter", counter);
  module.def("load", [](const nb::bytes& path) { return load(std::string(*text_of(path))); });
  module.def("zip", [](Any datasets, bool strict) {
    return zip(to_nest<Dataset>(
                   datasets, [](Any leaf) { return as_dataset(to_value(leaf, Sharing::never)); }),
               {strict});
  });
  module.def("sample", [](const std::vector<Dataset>& datasets, const std::vector<double>& weights,
                          Int seed, bool stops, bool rerandomizes) {
    return sample_from_datasets(datasets, {weights, seed, stops, rerandomizes});
  });
  module.def("choose", choose_from_datasets);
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
  dataset.def("explain", &Dataset::explain);
  dataset.def("next_epoch", next_epoch);
  dataset.def("set_next_epoch", set_next_epoch);
  dataset.def("start_state", [](const Dataset& self, uint64_t epoch) {
    const std::string state = start_state(self, epoch);
    return nb::bytes(state.data(), state.size());
  });
  dataset.def("adopt_state", [](const Dataset& self, const nb::bytes& state) {
    adopt_state(self, std::string(*text_of(state)));
  });
  dataset.def("is_batched", [](const Dataset& self) { return self.node().batch_size() != 0; });
  dataset.def("random_ops", [](const Dataset& self) {
    int64_t count = 0;
    self.node().for_each([&](const Node& node) { count += node.op.draws_values ? 1 : 0; });
    return count;
  });
  dataset.def("undecided_part", &Dataset::undecided_part);
  dataset.def("operator_names", [](const Dataset& self) {
    std::vector<std::string> names;
    self.node().for_each([&](const Node& node) {
      if (!node.op.is_helper) names.push_back(node.op.name);
    });
    return names;
  });
  module.def(
      "to_int", [](Any value, const std::string& name) { return to_int(value, name); },
      nb::arg().none(), nb::arg());
  bind_sources(module);
  bind_combinations(module);
  bind_transforms(dataset);
}

}  // namespace feedmill::python
