#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "feedmill/runtime/error.h"

namespace feedmill {

struct Anchor;

/// A place in one pass over a dataset: the number of elements before it, and a shortcut to get
/// near. An operator that can work out its input's position from its own passes the anchor on
/// unread.
struct Checkpoint {
  int64_t position = 0;
  std::shared_ptr<const Anchor> anchor = {};  ///< At or before the position; null means the start.

  /// Where an operator that makes anchors starts again. The engine drops the rows from there.
  int64_t restart_position() const;
  /// Where such an operator's input starts again.
  Checkpoint input() const;
  /// The same for one of `count` inputs.
  Checkpoint input(size_t index, size_t count) const;
  /// The fields of its anchor, of which there must be `least` or more; at the start, as many zeros.
  std::vector<int64_t> words(size_t least) const;
  /// The fields of its anchor, or `Fields{}` at the start.
  template <class Fields>
  Fields fields() const;
};

/// All that an operator needs to produce its output again from `position` on.
struct Anchor {
  int64_t position = 0;
  std::vector<int64_t> fields = {};
  std::vector<Checkpoint> inputs = {};
  /// For data that positions cannot bring back. Called only to save, from any thread.
  std::function<std::string()> carry = {};
};

/// `Fields` is a struct of int64_t: declaring it once serves both save and restore.
template <class Fields>
using FieldWords = std::array<int64_t, sizeof(Fields) / sizeof(int64_t)>;

template <class Fields>
std::shared_ptr<const Anchor> make_anchor(int64_t position, const Fields& fields,
                                          std::vector<Checkpoint> inputs = {}) {
  const auto words = std::bit_cast<FieldWords<Fields>>(fields);
  return std::make_shared<Anchor>(
      Anchor{position, {words.begin(), words.end()}, std::move(inputs)});
}

inline int64_t Checkpoint::restart_position() const { return anchor ? anchor->position : 0; }

inline Error misfit_state() { return data_error("the state does not fit the pipeline"); }

inline Checkpoint Checkpoint::input(size_t index, size_t count) const {
  if (anchor && anchor->inputs.size() != count) throw misfit_state();
  return anchor ? anchor->inputs[index] : Checkpoint{};
}

inline Checkpoint Checkpoint::input() const { return input(0, 1); }

inline std::vector<int64_t> Checkpoint::words(size_t least) const {
  if (anchor && anchor->fields.size() < least) throw misfit_state();
  return anchor ? anchor->fields : std::vector<int64_t>(least);
}

template <class Fields>
Fields Checkpoint::fields() const {
  if (!anchor) return {};
  FieldWords<Fields> words{};
  if (anchor->fields.size() != words.size()) throw misfit_state();
  std::copy_n(anchor->fields.begin(), words.size(), words.begin());
  return std::bit_cast<Fields>(words);
}

}  // namespace feedmill
