// Evaluates saved expressions: ops [FLAGS] DIR. DIR/calls has a file for each, and DIR/fields one
// for each field that they read. Each sparse tensor in DIR/stored goes through a SparseTensorsMap.
// ops.py writes those, and runs this.

#include <feedmill/ops/evaluate.h>
#include <feedmill/serialization/saved_expression.h>
#include <feedmill/serialization/sparse_tensors_map.h>

#include <filesystem>
#include <map>

#include "timing.h"

namespace fm = feedmill;

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  std::map<std::string, fm::Element> fields;
  for (const auto& file : std::filesystem::directory_iterator(folder / "fields"))
    fields[file.path().filename()] = fm::evaluate(fm::io::load_expression(file.path()));
  for (const auto& file : std::filesystem::directory_iterator(folder / "calls")) {
    const fm::Expr call = fm::io::load_expression(file.path());
    std::vector<fm::Element::Field> read;
    for (const std::string& name : fm::dependent_inputs(call).fields)
      read.emplace_back(name, fields.at(name));
    add_case(file.path().filename(), [call, input = fm::Element::dict(read)] {
      return [=] { benchmark::DoNotOptimize(fm::evaluate(call, input)); };
    });
  }
  for (const auto& file : std::filesystem::directory_iterator(folder / "stored")) {
    add_case(file.path().filename(), [path = file.path()] {
      return [store = fm::SparseTensorsMap(),
              rows = fm::evaluate(fm::io::load_expression(path)).leaf()] {
        benchmark::DoNotOptimize(store.take_many(store.add_many(rows)));
      };
    });
  }
  benchmark::RunSpecifiedBenchmarks();
}
