#include "feedmill/transforms/packers.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace feedmill {
namespace {

/// What a row or an element takes up in each field.
class Sizes {
 public:
  Sizes() = default;
  explicit Sizes(const int64_t* numbers) {
    for (int64_t field = 0; field < numbers[0]; ++field) {
      used_.push_back(numbers[1 + 2 * field]);
      limits_.push_back(numbers[2 + 2 * field]);
    }
  }

  int64_t total() const { return std::accumulate(used_.begin(), used_.end(), int64_t{0}); }
  int64_t room() const {
    return std::accumulate(limits_.begin(), limits_.end(), int64_t{0}) - total();
  }

  /// Adds the other, if that fits.
  bool take(const Sizes& other) {
    for (int64_t field = 0; field < used_.rank(); ++field) {
      if (used_[field] + other.used_[field] > limits_[field]) return false;
    }
    for (int64_t field = 0; field < used_.rank(); ++field) used_[field] += other.used_[field];
    return true;
  }

 private:
  Shape used_;
  Shape limits_;
};

/// Fills one row at a time. A failed element ends it, so that the error keeps its place.
class InOrder : public Collector {
 public:
  void accept(const Row& row, std::vector<Group>& emitted) final {
    if (row.numbers != nullptr) return place(row, emitted);
    finish(emitted);
    emitted.push_back(Group::of(row));
  }

  void finish(std::vector<Group>& emitted) final {
    if (group_.rows > 0) emitted.push_back(std::exchange(group_, {}));
  }

  int64_t oldest() const final { return group_.rows > 0 ? group_.first : kNoLimit; }

 protected:
  virtual void place(const Row& row, std::vector<Group>& emitted) = 0;

  Group group_;
};

/// Its field is the open group's tag.
class Concatenator : public InOrder {
 public:
  explicit Concatenator(Dims fields) : restored_offset_(fields.empty() ? 0 : fields[0]) {}
  std::vector<int64_t> fields() const override { return {group_.tag}; }

 private:
  void place(const Row& row, std::vector<Group>& emitted) override {
    const int64_t length = row.numbers[1];
    for (int64_t offset = std::exchange(restored_offset_, 0); offset < length;) {
      if (group_.rows == 0) group_.tag = offset, room_ = row.numbers[2];
      group_.add(row);
      const int64_t count = std::min(length - offset, room_);
      offset += count;
      room_ -= count;
      if (room_ == 0) finish(emitted);
    }
  }

  int64_t restored_offset_;
  int64_t room_ = 0;
};

class NextFit : public InOrder {
  void place(const Row& row, std::vector<Group>& emitted) override {
    const Sizes own(row.numbers);
    if (own.total() == 0) return;
    if (group_.rows == 0 || !used_.take(own)) {
      finish(emitted);
      used_ = own;
    }
    group_.add(row);
  }

  Sizes used_;
};

/// Best-fit decreasing, on each stretch of input positions. Rows come in the order of their first
/// elements, and a failed element is a row of its own.
class BestFit : public Collector {
 public:
  explicit BestFit(int64_t stretch) : stretch_(stretch) {}

  void accept(const Row& row, std::vector<Group>& emitted) override {
    Sizes own = row.numbers != nullptr ? Sizes(row.numbers) : Sizes();
    if (row.numbers == nullptr || own.total() > 0)
      held_.push_back({HeldRow(row), own.total(), std::move(own)});
    if ((row.position + 1) % stretch_ == 0) finish(emitted);
  }

  void finish(std::vector<Group>& emitted) override {
    std::vector<size_t> order(held_.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t item) { return held_[item].total; });
    // A row is known by its longest element, whose sizes grow to be the row's.
    std::multimap<int64_t, size_t> by_room;
    std::vector<size_t> row_of(held_.size());
    for (const size_t item : order) {
      size_t& row = row_of[item] = item;
      if (held_[item].row.has_failed) continue;
      auto best = by_room.lower_bound(held_[item].total);
      while (best != by_room.end() && !held_[best->second].sizes.take(held_[item].sizes)) ++best;
      if (best != by_room.end()) row = by_room.extract(best).mapped();
      if (const int64_t room = held_[row].sizes.room(); room > 0) by_room.emplace(room, row);
    }
    std::vector<size_t> group_of(held_.size(), SIZE_MAX);
    for (size_t item = 0; item < held_.size(); ++item) {
      size_t& group = group_of[row_of[item]];
      if (group == SIZE_MAX) group = emitted.size(), emitted.emplace_back();
      emitted[group].add(held_[item].row);
    }
    held_.clear();
  }

  int64_t oldest() const override { return held_.empty() ? kNoLimit : held_[0].row.position; }

 private:
  struct Item {
    HeldRow row;
    int64_t total;
    Sizes sizes;
  };

  int64_t stretch_;
  std::vector<Item> held_;
};

}  // namespace

std::unique_ptr<Collector> make_packer(const PackOptions& options, Dims fields) {
  if (options.mode == PackMode::concat) return std::make_unique<Concatenator>(fields);
  if (options.mode == PackMode::next_fit) return std::make_unique<NextFit>();
  return std::make_unique<BestFit>(options.buffer_size);
}

}  // namespace feedmill
