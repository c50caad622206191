#pragma once

#include <chrono>
#include <iterator>
#include <memory>
#include <optional>
#include <string>

#include "feedmill/engine/stats.h"
#include "feedmill/runtime/poll.h"
#include "feedmill/tensor/element.h"

namespace feedmill {

class Dataset;
class ElementIterator;

/// Every `step`th element, after passing over `offset`. The others are not made, where that can be
/// spared.
struct Stride {
  int64_t offset = 0;
  int64_t step = 1;
};

struct IteratorOptions {
  /// By default, the dataset's next epoch. Either way, the dataset counts on from this one.
  std::optional<uint64_t> epoch = {};
  /// What `Iterator::save` gave for the same pipeline, in this process or another.
  std::optional<std::string> state = {};
  /// Read one element, and leave the dataset's epoch and all stores as they were.
  bool peek = false;
  /// Gives each element memory that nothing else can see, for callers that write through raw
  /// pointers. `Tensor::mutable_span` does not need it.
  bool exclusive_memory = false;
  /// How long closing waits for user code that is still running. By default, until it returns,
  /// since it may refer to things that the caller is about to destroy.
  std::optional<std::chrono::milliseconds> patience = {};
  /// For copies of one iterator, with the same seeds, that share its elements out.
  Stride stride = {};
  bool trace = false;  ///< Keep when each stage ran, for StageStats::spans.
};

/// One epoch of a dataset, read ahead on the thread pool. Safe from many threads.
class Iterator {
 public:
  Iterator(const Dataset& dataset, const IteratorOptions& options);
  Iterator(Iterator&& other) noexcept;
  Iterator& operator=(Iterator&& other) noexcept;
  ~Iterator();

  /// The next element, or nothing at the end. An element that failed throws its error in its turn,
  /// and the next call goes on after it.
  std::optional<Element> next();
  /// `next` into an element that held an earlier one, which is quicker. False at the end.
  bool read_into(Element& reused);

  /// That in two halves, for callers that must stay responsive. This one never blocks, and says why
  /// if it has read nothing. `wait` returns within some milliseconds.
  std::optional<NoValue> try_read_into(Element& reused);
  void wait();

  uint64_t epoch() const;
  /// Bytes that say what has been received, and hold no element.
  std::string save() const;
  Stats stats() const;

  /// Stops all work. `next` then throws, unless the end was reached; `save` still works.
  void close();

  ElementIterator begin();
  static std::default_sentinel_t end() { return {}; }

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

/// Makes an input range of an Iterator or a Dataset.
class ElementIterator {
 public:
  using value_type = Element;
  using difference_type = std::ptrdiff_t;

  explicit ElementIterator(Iterator* source) : source_(source) {}
  explicit ElementIterator(Iterator source)
      : owned_(std::make_shared<Iterator>(std::move(source))), source_(owned_.get()) {}

  // An element is fetched only when it is looked at, so a saved state never runs ahead of the loop.
  const Element& operator*() const { return has_current(), current_; }
  ElementIterator& operator++() {
    has_current();
    fetched_ = false;
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !has_current(); }

 private:
  bool has_current() const {
    if (!fetched_) has_current_ = source_->read_into(current_);
    fetched_ = true;
    return has_current_;
  }

  std::shared_ptr<Iterator> owned_;
  Iterator* source_;
  mutable Element current_;
  mutable bool has_current_ = false;
  mutable bool fetched_ = false;
};

inline ElementIterator Iterator::begin() { return ElementIterator(this); }

}  // namespace feedmill
