// What the engine costs where there is next to no work. overheads.py runs this, and has the
// targets.

#include <benchmark/benchmark.h>
#include <feedmill/feedmill.h>

namespace fm = feedmill;

namespace {

constexpr int64_t kRows = 1 << 21;

fm::Dataset rows() {
  return fm::from_tensor_slices(fm::Tensor::of(std::vector<int64_t>(4 * kRows), {kRows, 4}));
}

void read_epochs(benchmark::State& state, const fm::Dataset& dataset) {
  while (state.KeepRunningBatch(kRows)) {
    for (const fm::Element& element : dataset)
      benchmark::DoNotOptimize(element.span<int64_t>().data());
  }
}

void single_elements(benchmark::State& state) { read_epochs(state, rows()); }

void callable(benchmark::State& state) {
  const auto first = [](const fm::Element& row) {
    return fm::Tensor::scalar(row.span<int64_t>()[0]);
  };
  read_epochs(state,
              rows() | fm::map(first, {.num_parallel_calls = fm::autotune}) | fm::batch(1024));
}

BENCHMARK(single_elements)->UseRealTime();
BENCHMARK(callable)->UseRealTime();

}  // namespace

BENCHMARK_MAIN();
