#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "feedmill/tensor/dtype.h"
#include "feedmill/tensor/shape.h"

namespace feedmill {

/// An object that ops refer to, such as a vocabulary or a store.
class Resource : public Opaque {
 public:
  /// Text that is equal, in any process, for resources that give equal results.
  virtual std::string describe() const = 0;
};

/// The value of an op's setting, which is fixed when the op is built. `std::monostate` is None.
using Attribute = std::variant<std::monostate, bool, int64_t, double, std::string, DType, Shape,
                               std::shared_ptr<Resource>>;
using Attributes = std::vector<std::pair<std::string, Attribute>>;

}  // namespace feedmill
