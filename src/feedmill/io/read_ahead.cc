#include "feedmill/io/read_ahead.h"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

struct IoThreads {
  // They mostly sleep in system calls, so their number does not follow the cores.
  boost::asio::thread_pool pool{16};
};

}  // namespace

void run_on_io_threads(std::function<void()> job) {
  boost::asio::post(per_process<IoThreads>().pool, std::move(job));
}

}  // namespace feedmill
