#pragma once

#include <optional>
#include <vector>

#include "feedmill/io/input_stream.h"
#include "feedmill/tensor/array.h"

// Cutting a file into records, whatever its format.

namespace feedmill {

/// The line on which each record starts.
class LineNumbers {
 public:
  /// Records come in order. Without any, all lines are 0.
  void add(int64_t record, int64_t line) {
    if (jumps_.empty() || line - record != jumps_.back().line - jumps_.back().record)
      jumps_.push_back({record, line});
  }
  int64_t of(int64_t record) const;
  /// Puts so many records and lines before the first.
  void shift(int64_t records, int64_t lines) {
    for (Jump& jump : jumps_) jump = {jump.record + records, jump.line + lines};
  }

  /// A record that does not start on the line after that of the one before.
  struct Jump {
    int64_t record;
    int64_t line;
  };
  const std::vector<Jump>& jumps() const { return jumps_; }

 private:
  std::vector<Jump> jumps_;
};

/// The start of a record, or of what lies between two.
struct RecordPlace {
  int64_t offset = 0;
  int64_t record = 0;
  int64_t line = 0;  ///< 0 if the file is not text.
};

/// What a Cutter has found.
struct Cuts {
  RecordPlace next;  ///< Its offset counts from the start of the bytes that are being cut.
  std::vector<int64_t> starts = {};
  LineNumbers lines = {};

  void add_record(int64_t start) { starts.push_back(start), ++next.record; }
};

/// Finds the records of one file.
class Cutter {
 public:
  virtual ~Cutter() = default;
  /// Moves `cuts.next` over the whole records at the front of `held`, which starts where the last
  /// call ended. With `is_last`, no bytes follow. Throws at damage, with the cuts before it made.
  virtual void cut(std::string_view held, bool is_last, Cuts& cuts) = 0;
  /// Text that is equal for cutters that find the same records.
  virtual std::string describe() const = 0;

  /// One that has cut nothing yet, if it could start at any record. Else null.
  virtual std::unique_ptr<Cutter> fresh() const { return nullptr; }
  /// For one that has `fresh`: the first place in some bytes that looks like a record's start.
  virtual std::optional<int64_t> guess_start(std::string_view /*bytes*/) const { return {}; }
};

/// Consecutive records.
struct Records {
  /// Each with its framing, and with any blank lines after it. They share the reader's buffer.
  Array framed = {};
  RecordPlace first = {};
  LineNumbers lines = {};

  /// Requires at least one cut. They were made in `bytes`, which start at `before`.
  static Records of(Cuts cuts, const Buffer& bytes, const RecordPlace& before);
};

/// How many of the strings from `first` on have no more than so many bytes together.
int64_t records_within(const Array& records, int64_t first, int64_t bytes);

/// Reads a file's head, and then its records. Calls block.
class RecordReader {
 public:
  /// `size` is the stream's, if that is known, and else negative.
  explicit RecordReader(StreamPtr stream, int64_t size = -1)
      : stream_(std::move(stream)), size_(size) {}

  /// The bytes that have been read and not passed over.
  std::string_view held() const {
    return {buffer_.data<char>() + begin_, buffer_.data<char>() + end_};
  }
  /// Adds to them; false at the end.
  bool read_more();
  /// At least `count` of them, or all that can be read.
  std::string_view peek(int64_t count);
  bool has_ended() const { return has_ended_; }

  /// Passes over everything before that place.
  void go_to(const RecordPlace& place);
  const RecordPlace& place() const { return place_; }

  /// At least one record, or nothing at the end.
  std::optional<Records> next(Cutter& cutter);

 private:
  void pass(const RecordPlace& place);
  /// Decoders on other threads read Buffer::kSlack bytes past their records, so none is written
  /// there.
  void keep_clear_of_given();

  StreamPtr stream_;
  int64_t size_;
  Buffer buffer_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  int64_t capacity_ = 0;
  int64_t read_bytes_ = 256 << 10;
  bool has_ended_ = false;
  bool has_given_ = false;         // Records, since the last read.
  std::exception_ptr damage_;      // After the bytes that were cut.
  std::exception_ptr read_error_;  // After those that are held.
  RecordPlace place_;
};

}  // namespace feedmill
