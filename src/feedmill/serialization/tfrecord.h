#pragma once

#include "feedmill/io/records.h"

// TFRecord framing: a length in 8 bytes, its checksum, the record, and its checksum.

namespace feedmill {

inline constexpr int64_t kDefaultMaxRecordBytes = int64_t{1} << 30;

/// Whether the bytes start with a length and its checksum.
bool starts_like_tfrecord(std::string_view head);

/// As IsPlain. Text counts, so that it is refused as that.
bool is_plain_tfrecord(std::string_view head);

/// Verifies the checksums of the lengths.
std::unique_ptr<Cutter> tfrecord_cutter(int64_t max_record_bytes);

/// The records without their framing. Verifies their own checksums.
Array unframe_tfrecords(const Array& framed);

void append_tfrecord(std::string_view record, std::string& file);

}  // namespace feedmill
