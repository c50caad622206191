#pragma once

#include "feedmill/engine/node.h"

// For operators that make one element of rows which they choose one by one.
namespace feedmill {

/// A row that a Collector is offered.
struct Row {
  const std::shared_ptr<const Block>& block;
  int64_t index;
  int64_t position;        ///< In the input.
  const int64_t* numbers;  ///< What was measured of it; null if it has failed.
};

/// The rows of one element to come. They keep their blocks alive.
struct Group {
  struct Run {
    std::shared_ptr<const Block> block;
    int64_t begin;
    int64_t count;
  };

  void add(const Row& row) {
    if (rows++ == 0) first = row.position;
    if (row.numbers == nullptr && !error) error = row.block->error_at(row.index);
    if (runs.empty() || runs.back().block != row.block ||
        runs.back().begin + runs.back().count != row.index)
      runs.push_back({row.block, row.index, 0});
    ++runs.back().count;
  }
  static Group of(const Row& row) {
    Group group;
    group.add(row);
    return group;
  }

  std::vector<Run> runs;
  int64_t rows = 0;
  int64_t first = 0;  ///< The position of the first row.
  int64_t tag = 0;    ///< For whoever combines the rows.
  std::exception_ptr error;
};

/// A Row that can be kept.
struct HeldRow {
  explicit HeldRow(const Row& row)
      : block(row.block),
        index(row.index),
        position(row.position),
        has_failed(row.numbers == nullptr) {}
  operator Row() const { return {block, index, position, has_failed ? nullptr : &position}; }

  std::shared_ptr<const Block> block;
  int64_t index;
  int64_t position;
  bool has_failed;
};

/// Sorts rows into groups. A restore offers the rows from `oldest()` on again, and drops what that
/// emits, so a collector need save only what those rows do not tell.
class Collector {
 public:
  virtual ~Collector() = default;

  virtual void accept(const Row& row, std::vector<Group>& emitted) = 0;
  /// The input has ended.
  virtual void finish(std::vector<Group>& emitted) = 0;
  /// The position of the oldest row held, or kNoLimit.
  virtual int64_t oldest() const = 0;
  /// None may be negative.
  virtual std::vector<int64_t> fields() const { return {}; }
};

struct Collecting {
  /// From good rows of the input to tuples of what is to be collected and a vector of int64
  /// numbers. If absent, the rows are collected as they are.
  std::function<Columns(const Columns& rows)> measure = {};
  /// Whether rows that are held long must not keep those with another first number alive.
  bool separates_keys = false;
  /// Gets the saved fields, which are none at the start, and the position from which rows are new.
  std::function<std::unique_ptr<Collector>(Dims fields, int64_t frontier)> start;
  /// One row for each group. None of them has failed.
  std::function<Columns(std::span<const Group> groups)> combine;
};

/// The operator's `open`.
std::function<CursorPtr(const Pass&)> opener_of(Collecting collecting);

/// The rows of the groups end to end, and which are whose.
struct Joined {
  explicit Joined(std::span<const Group> groups);

  Block rows;
  Layout groups;
};

/// What Collecting::measure gives: `numbers` has equally many for each row.
Columns beside_numbers(const Columns& rows, Array numbers, int64_t row_count);

}  // namespace feedmill
