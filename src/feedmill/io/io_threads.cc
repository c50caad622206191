#include "feedmill/io/io_threads.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <mutex>
#include <system_error>

#include "feedmill/runtime/process.h"
#include "feedmill/runtime/thread_pool.h"

namespace feedmill {
namespace {

class IoThreads {
 public:
  void post(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    try {
      if (jobs_ >= threads_) start_detached_thread([this] { work(); }), ++threads_;
    } catch (const std::system_error&) {
      if (threads_ == 0) throw;  // Else the job waits for one of those.
    }
    ++jobs_;
    boost::asio::post(context_, std::move(job));
  }

 private:
  void work() {
    while (true) {
      const bool has_run = context_.run_one_for(std::chrono::seconds(2)) > 0;
      const std::lock_guard lock(mutex_);
      if (has_run) {
        --jobs_;
      } else if (jobs_ < threads_) {
        --threads_;
        return;
      }
    }
  }

  boost::asio::io_context context_;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> stays_{
      context_.get_executor()};
  std::mutex mutex_;
  int threads_ = 0;
  int jobs_ = 0;
};

}  // namespace

void run_on_io_threads(std::function<void()> job) { per_process<IoThreads>().post(std::move(job)); }

}  // namespace feedmill
