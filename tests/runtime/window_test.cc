#include "feedmill/runtime/window.h"

#include <latch>
#include <numeric>

#include "../support/testing.h"
#include "feedmill/runtime/executor.h"

namespace {

/// Runs a function that gives the bytes of its result.
struct NumberedTask : fm::Task {
  NumberedTask(int64_t number, std::function<int64_t(int64_t)> work)
      : number(number), work(std::move(work)) {}
  int64_t run() override { return work(number); }
  int64_t rows() const override { return 1; }

  int64_t number;
  std::function<int64_t(int64_t)> work;
};

class WindowTest : public testing::Test {
 protected:
  void open(const fm::ExecutorOptions& options, int64_t count,
            const std::function<int64_t(int64_t)>& work) {
    executor_ = std::make_shared<fm::Executor>(options);
    const auto producer =
        [count, work, next = int64_t{0}](int64_t) mutable -> fm::Poll<std::shared_ptr<fm::Task>> {
      if (next == count) return fm::NoValue::end;
      return {std::make_shared<NumberedTask>(next++, work)};
    };
    window_ = std::make_unique<fm::Window>(executor_, producer, fm::WindowOptions{});
  }

  /// The next task's number, or -1 at the end.
  int64_t take() {
    for (;; executor_->wait()) {
      auto task = window_->take<NumberedTask>();
      if (!task.is_pending()) return task ? (*task)->number : -1;
    }
  }

  void finish() {
    executor_->stop();
    window_.reset();
    executor_->join({});
  }

 private:
  std::shared_ptr<fm::Executor> executor_;
  std::unique_ptr<fm::Window> window_;
};

TEST_F(WindowTest, RunsOnAllItsThreadsAndGivesTasksInOrder) {
  std::latch all_running(8);
  open({.threads = 8, .memory_limit = fm::kNoLimit}, 500, [&](int64_t number) {
    if (number < 8) all_running.arrive_and_wait();
    return 0;
  });
  for (int64_t number = 0; number < 500; ++number) EXPECT_EQ(take(), number);
  EXPECT_EQ(take(), -1);
  finish();
}

TEST_F(WindowTest, StaysInsideItsBudget) {
  std::atomic<int64_t> started = 0;
  open({.threads = 8, .memory_limit = 3000}, 300, [&](int64_t) { return ++started, 1000; });
  for (int64_t taken = 1; take() >= 0; ++taken) EXPECT_LE(started - taken, 3);
  finish();
}

TEST_F(WindowTest, AnExceptionComesInItsTurnAndStays) {
  open({.threads = 4, .memory_limit = fm::kNoLimit}, 9,
       [](int64_t number) { return number == 2 ? throw fm::data_error("broken") : 0; });
  EXPECT_EQ(take(), 0);
  EXPECT_EQ(take(), 1);
  for (int i = 0; i < 2; ++i) EXPECT_THAT([&] { take(); }, FailsWith("broken"));
  finish();
}

}  // namespace
