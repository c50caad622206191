#pragma once

#include <exception>
#include <new>
#include <system_error>

namespace feedmill {

/// A base for the exceptions of another language, which only that can classify.
struct ForeignFault {
  bool is_hosts = false;
};

/// Whether the host refused something, which says nothing about the data.
inline bool is_hosts_fault(const std::exception_ptr& error) try {
  std::rethrow_exception(error);
} catch (const std::system_error&) {
  return true;
} catch (const std::bad_alloc&) {
  return true;
} catch (const ForeignFault& fault) {
  return fault.is_hosts;
} catch (...) {
  return false;
}

}  // namespace feedmill
