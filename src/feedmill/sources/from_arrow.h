#pragma once

#include "feedmill/engine/count.h"
#include "feedmill/engine/dataset.h"
#include "feedmill/io/file_system.h"
#include "feedmill/serialization/arrow_stream.h"
#include "feedmill/serialization/features.h"

// The rows of Arrow's tables and arrays. A struct is a dict, a list is ragged, a null list is an
// empty one, and any other null takes its default or fails its row.

namespace feedmill {

struct ArrowOptions {
  Features columns = {};  ///< Those to read, in this order; by default all.
  Defaults defaults = {};
};

/// Data that is in memory. Takes all batches at once, without copying them, and is indexable.
Dataset from_arrow(const ArrowStream& table, const ArrowOptions& options = {});
inline Dataset from_arrow(ArrowArrayStream* table, const ArrowOptions& options = {}) {
  return from_arrow(ArrowStream::of(*table), options);
}

/// Data that is read as it is needed, in parts such as files, several at once.
struct ArrowSource {
  std::string name = "from_arrow";
  std::shared_ptr<const ArrowSchema> schema;
  /// The batches of a part from a row on, with at least these fields. It and its result are called
  /// on the I/O threads. `first` tells which row the first batch starts with, if not that one.
  std::function<ArrowReader(int64_t part, int64_t& first, const std::vector<std::string>& fields)>
      open;
  /// One for each part. If there are none, there is one part.
  std::vector<std::string> files = {};
  FileSystemPtr file_system = {};
  Count cardinality = {};
};

Dataset from_arrow(ArrowSource source, const ArrowOptions& options = {});

/// A whole table or array as one element.
Element element_from_arrow(const ArrowStream& table);

}  // namespace feedmill
