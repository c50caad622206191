#pragma once

#include <cstdint>
#include <optional>
#include <utility>

namespace feedmill {

enum class NoValue : uint8_t {
  pending,  ///< Nothing yet. Whoever will change that calls Executor::notify().
  end,      ///< Nothing ever again.
};

/// The answer to a request that never blocks.
template <class T>
class Poll {
 public:
  Poll(T value) : value_(std::move(value)) {}
  Poll(NoValue reason) : reason_(reason) {}

  explicit operator bool() const { return value_.has_value(); }
  T& operator*() { return *value_; }
  T* operator->() { return &*value_; }

  bool is_pending() const { return !value_ && reason_ == NoValue::pending; }
  bool is_end() const { return !value_ && reason_ == NoValue::end; }
  /// Why there is no value, to pass on to one's own caller.
  NoValue reason() const { return reason_; }

 private:
  std::optional<T> value_;
  NoValue reason_ = NoValue::end;
};

}  // namespace feedmill
