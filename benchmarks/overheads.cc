// What the engine costs where there is next to no work: overheads [FLAGS] ROWS.
// overheads.py runs this, and has the targets.

#include <feedmill/feedmill.h>

#include "timing.h"

namespace fm = feedmill;

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) return 2;
  const int64_t count = std::stoll(argv[1]);
  const fm::Dataset rows =
      fm::from_tensor_slices(fm::Tensor::of(std::vector<int64_t>(4 * count), {count, 4}));
  const auto number = [](const fm::Element& row) { return row.span<int64_t>()[0]; };
  const auto tensor = [=](const fm::Element& row) { return fm::Tensor::scalar(number(row)); };
  add_pipeline("single elements", [&]() -> const fm::Dataset& { return rows; });
  add_pipeline("number", [&] { return rows | fm::map(number) | fm::batch(1024); });
  add_pipeline("tensor", [&] { return rows | fm::map(tensor) | fm::batch(1024); });
  benchmark::RunSpecifiedBenchmarks();
}
