#include "feedmill/engine/failures.h"

namespace feedmill {
namespace {

struct Bisection {
  const Pass& pass;
  int64_t group_rows;
  const GoodRowsFunction& function;
  std::vector<Block> results = {};

  void apply(const Block& block, int64_t position) {
    const bool one_group = block.rows <= group_rows;
    std::exception_ptr error = block.failures.empty() ? nullptr : block.failures[0].error;
    if (!error) {
      try {
        return results.push_back(function(block, position));
      } catch (...) {
        if (one_group) {
          error = blame_current_exception(pass, position,
                                          block.rows == 1 ? block.origin_at(0) : nullptr);
        }
      }
    }
    if (one_group) return results.push_back(Block::failed(error));
    const int64_t half = divide_rounding_up(block.rows, group_rows) / 2 * group_rows;
    apply(block.slice(0, half), position);
    apply(block.slice(half, block.rows - half), position + half);
  }
};

}  // namespace

std::exception_ptr blame_current_exception(const Pass& pass, int64_t position,
                                           const Origin* origin) {
  try {
    throw;
  } catch (Error& error) {
    error.blame_element(pass.operator_name(), pass.written_positions(position, 1)[0]);
    if (origin != nullptr && !error.record()) error.set_origin(*origin);
    return std::current_exception();
  } catch (...) {
    return std::current_exception();
  }
}

Block apply_to_good_rows(const Pass& pass, const Block& block, int64_t position, int64_t group_rows,
                         const GoodRowsFunction& function) {
  Bisection bisection{pass, group_rows, function};
  bisection.apply(block, position);
  return concatenate(std::move(bisection.results));
}

Block failure_of(const Pass& pass, int64_t position, Error error) {
  error.blame_element(pass.operator_name(), position);
  return Block::failed(std::make_exception_ptr(error));
}

}  // namespace feedmill
