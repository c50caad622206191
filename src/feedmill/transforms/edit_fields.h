#pragma once

#include <map>

#include "feedmill/engine/dataset.h"

// For dicts. Naming a field that is not there is an error.
namespace feedmill {

/// Only these fields, in this order.
Transform select(const std::vector<std::string>& fields);

Transform drop(const std::vector<std::string>& fields);

/// From old names to new ones.
Transform rename(const std::map<std::string, std::string>& names);

}  // namespace feedmill
