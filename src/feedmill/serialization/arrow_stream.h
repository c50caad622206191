#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "feedmill/serialization/arrow_abi.h"

// Arrow's structs as values that release them.

namespace feedmill {

/// Moves the struct, as Arrow's rules have it.
template <class T>
std::shared_ptr<T> take_arrow(T& source) {
  std::shared_ptr<T> own(new T(source), [](T* object) {
    if (object->release != nullptr) object->release(object);
    delete object;
  });
  source.release = nullptr;
  return own;
}

/// A record batch, or any other array.
struct ArrowBatch {
  std::shared_ptr<const ArrowSchema> schema;
  std::shared_ptr<const ArrowArray> array;
};

/// Gives the next batch, or nothing at the end. It may block.
using ArrowReader = std::function<std::optional<ArrowBatch>()>;

struct ArrowStream {
  std::shared_ptr<const ArrowSchema> schema;
  ArrowReader next;

  /// Takes the stream over. Its errors become exceptions.
  static ArrowStream of(ArrowArrayStream& source);
};

}  // namespace feedmill
