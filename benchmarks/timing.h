// Google Benchmark's cases, timed as timing.py does: the counter "best" has the least seconds.

#pragma once

#include <benchmark/benchmark.h>
#include <feedmill/engine/dataset.h>

#include <chrono>
#include <functional>

/// Times what `prepare` returns. Neither that call nor a first run is timed.
inline void add_case(const std::string& name, std::function<std::function<void()>()> prepare) {
  const auto run = [prepare = std::move(prepare),
                    body = std::function<void()>()](benchmark::State& state) mutable {
    if (!body) (body = prepare())();
    std::chrono::duration<double> best = std::chrono::hours(1);
    while (state.KeepRunning()) {
      const auto start = std::chrono::steady_clock::now();
      body();
      best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    }
    state.counters["best"] = best.count();
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library keeps it.
  benchmark::RegisterBenchmark(name.c_str(), run)->UseRealTime();
}

/// Times whole epochs.
inline void add_pipeline(const std::string& name, std::function<feedmill::Dataset()> build) {
  add_case(name, [build = std::move(build)] {
    return [dataset = build()] {
      for (const feedmill::Element& element : dataset) benchmark::DoNotOptimize(&element);
    };
  });
}
