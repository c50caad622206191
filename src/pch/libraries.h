// Precompiled for the library's sources, most of whose compile time went into reading these.
// Each source still includes what it uses. Boost stays out: g++ 12 would lose the pragmas that
// silence its false warnings.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>
