#pragma once

#include "feedmill/engine/pass.h"
#include "feedmill/tensor/block.h"
#include "feedmill/tensor/column_builder.h"

namespace feedmill {

class Signature;

/// Packs what user code gives for consecutive elements into blocks. A result that does not fit the
/// signature of the pass's operator fails. For one thread at a time.
class Results {
 public:
  /// The first result is that for `position` of the pass.
  Results(Pass pass, int64_t position, int64_t expected_rows);

  /// May convert the result. `origin` may be null, and else lives until `take`.
  void add(Element& result, const Origin* origin = nullptr) {
    if (!is_like_first(result)) return add_other(result, origin);
    bytes_ += first_bytes_;
    append(result);
  }
  void add_failure(std::exception_ptr error);

  // Of those that have not been taken.
  int64_t rows() const { return block_.rows + std::ssize(waiting_); }
  int64_t nbytes() const { return bytes_; }

  /// All so far. Since the first result fixes the signature, call this in element order.
  Block take();

 private:
  /// A result that came before the signature was fixed.
  struct Waiting {
    Element result;
    const Origin* origin;
    std::exception_ptr error;
  };

  /// Whether it has the very form of the block's first result, and so fits the signature too.
  bool is_like_first(const Element& result) const {
    if (columns_.empty() || !result.structure().is_same_as(first_structure_)) return false;
    for (size_t leaf = 0; leaf < columns_.size(); ++leaf) {
      if (!columns_[leaf].is_like_first(result.leaves()[leaf])) return false;
    }
    return true;
  }
  void append(const Element& result) {
    for (size_t leaf = 0; leaf < columns_.size(); ++leaf) columns_[leaf].add(result.leaves()[leaf]);
    ++block_.rows;
  }
  void add_other(Element& result, const Origin* origin);
  void pack(Element& result, const Origin* origin);
  void pack_failure(std::exception_ptr error);
  void pack_waiting();

  Pass pass_;
  Signature& signature_;
  int64_t position_;  // Of the block.
  int64_t expected_rows_;
  int64_t bytes_ = 0;
  Block block_;
  Structure first_structure_;
  int64_t first_bytes_ = 0;
  std::vector<ColumnBuilder> columns_;
  std::vector<Waiting> waiting_;
};

}  // namespace feedmill
