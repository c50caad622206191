#include "feedmill/engine/share.h"

namespace feedmill {

Share Share::of_rows(int64_t size) const {
  if (saturating_multiply(period, size) > kNoLimit / 4) return {};
  return {first % period * size, count * size, period * size, saturating_multiply(all_from, size)};
}

const std::exception_ptr& left_out() {
  static const auto* const failure = new auto(std::make_exception_ptr(
      data_error("the element is another process's")));  // Workers outlive statics.
  return *failure;
}

std::exception_ptr first_real_failure(const Block& block) {
  for (const Failure& failure : block.failures) {
    if (failure.error != left_out()) return failure.error;
  }
  return nullptr;
}

}  // namespace feedmill
