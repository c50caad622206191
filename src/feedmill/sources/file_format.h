#pragma once

#include "feedmill/engine/pass.h"
#include "feedmill/io/open_input.h"
#include "feedmill/io/records.h"
#include "feedmill/serialization/table_column.h"
#include "feedmill/tensor/block.h"

// All that the readers of files need to know of a format.

namespace feedmill {

/// Makes columns of framed records, or throws; the engine finds out which record was at fault.
using Decoder = std::function<Columns(const Array& framed, WantedFields wanted)>;

/// A block of framed records, with their origins, as the pass's elements from `position` on.
Block decode_records(const Pass& pass, const Block& framed, int64_t position,
                     const Decoder& decoder);

struct FileStart {
  std::unique_ptr<Cutter> cutter;
  std::shared_ptr<const Decoder> decoder;  ///< Files that share one are decoded together.
};

struct FileFormat {
  std::string name;
  std::string arguments;  ///< Everything but the files that decides the elements.
  ElementSpec spec;
  InputOptions input;
  /// Passes over a file's head. Safe from many threads.
  std::function<FileStart(RecordReader& reader)> start;
};

/// A file from its first record on.
struct OpenFile {
  OpenFile(const std::string& path, const FileFormat& format, const std::stop_token& stop)
      : input(open_input(path, format.input, stop)),
        reader(std::move(input.content), is_plain(format) ? input.stamp.size : -1),
        start(format.start(reader)) {}

  bool is_plain(const FileFormat& format) const {
    return input.compression.empty() && format.input.encoding.empty();
  }
  std::optional<Records> next() { return reader.next(*start.cutter); }

  Input input;
  RecordReader reader;
  FileStart start;
};

/// Some files of one format.
struct Files {
  std::vector<std::string> paths;
  std::shared_ptr<const FileFormat> format;

  /// The error, which ends a file at that place, with the format's name and the origin.
  Error located(Error error, int64_t file, const RecordPlace& place) const;
};

}  // namespace feedmill
