#pragma once

#include <set>

#include "feedmill/io/local_file.h"
#include "feedmill/io/new_file.h"
#include "feedmill/tensor/block.h"

// Elements on disk, by column and in blocks. docs/storage.md specifies the format.
namespace feedmill {

struct EncodedBlock {
  /// Requires good rows in the very form of the file's spec.
  explicit EncodedBlock(const Block& block);

  int64_t rows;
  std::string bytes;
  uint64_t checksum;
};

/// Nothing appears at the path until `publish`.
class BlockFileWriter {
 public:
  explicit BlockFileWriter(const std::string& path);

  void append(const EncodedBlock& block);
  /// The spec must have known ranks. `stamp` says what the elements were made from, if anything.
  void publish(const ElementSpec& spec, std::string_view stamp);

 private:
  NewFile file_;
  std::string index_;
};

/// An open block file, which stays as it is if another takes its path. Safe from many threads.
class BlockFile {
 public:
  /// Throws, naming the path and the cause, unless its index is whole.
  explicit BlockFile(const std::string& path);

  /// Whether the file at the path starts like a block file.
  static bool is_one(const std::string& path);

  const ElementSpec& spec() const { return spec_; }
  const std::string& stamp() const { return stamp_; }
  /// A hash of all that it holds.
  uint64_t fingerprint() const { return fingerprint_; }

  int64_t rows() const { return blocks_.back().first_row; }
  int64_t block_count() const { return std::ssize(blocks_) - 1; }
  /// Takes `block_count()` too.
  int64_t first_row(int64_t block) const { return blocks_[block].first_row; }
  /// `block_count()` for a row past the last.
  int64_t block_of(int64_t row) const;

  /// Decodes the given fields of a dict, or all. If the block is damaged, each of its rows fails.
  Block read(int64_t block, const std::optional<std::set<std::string>>& fields) const;

 private:
  struct Entry {
    int64_t first_row;
    int64_t offset;
    uint64_t checksum;
  };

  void read_index();
  Columns decode(int64_t block, const std::optional<std::set<std::string>>& fields) const;

  std::string path_;
  LocalFile file_;
  ElementSpec spec_;
  std::string stamp_;
  uint64_t fingerprint_ = 0;
  std::vector<Entry> blocks_;  // One more, for the end.
};

}  // namespace feedmill
