#include "feedmill/serialization/example_lists.h"

#include <bit>

#include "feedmill/ops/random/hash.h"
#include "feedmill/serialization/varints.h"
#include "feedmill/serialization/words.h"

namespace feedmill::example {
namespace {

[[gnu::always_inline]] inline uint64_t hash_of(std::string_view name, uint64_t multiplier) {
  uint64_t hash = word_at(name.data(), name.size()) * multiplier;
  for (size_t at = 8; at < name.size(); at += 8)
    hash = (std::rotl(hash, 29) ^ word_at(name.data() + at, name.size() - at)) * multiplier;
  return hash;
}

/// Gathers the lists of one key. Numbers stay packed until all are there.
class Collector {
 public:
  /// `is_present` has room for each record's flag.
  Collector(Map map, DType dtype, Array is_present)
      : dtype_(dtype),
        is_present_(std::move(is_present)),
        values_(dtype == DType::string ? dtype : DType::uint8,
                is_present_.size() * (dtype == DType::string ? 1 : 5) + 192),
        splits_(DType::int64, is_present_.size() + 1) {
    // For numbers it is an empty run, which then needs no branch of its own.
    static constexpr std::array<char, 64> kEmpty = {0x12, 2, 0x0a, 0, 0x1a, 2, 0x0a, 0};
    absent_ = {&kEmpty[dtype == DType::int64 ? 4 : 0],
               map == Map::features && dtype != DType::string ? 4U : 0U};
    splits_.append_int64(0);
    if (map == Map::feature_lists) steps_.emplace(DType::int64).append_int64(0);
  }

  /// What stands for a value that a record lacks.
  std::string_view absent() const { return absent_; }

  /// One Feature or FeatureList for each record from `first` on. Leaves them all `absent()`.
  void take(std::span<std::string_view> found, int64_t first) {
    const char* const absent = absent_.data();
    bool* is_present = is_present_.mutable_data<bool>() + first;
    int64_t bytes = 0;
    for (const std::string_view value : found) {
      *is_present++ = value.data() != absent;
      bytes += std::ssize(value);
    }
    if (!steps_) return take_features(found, bytes);
    std::vector<std::string_view> steps;
    for (std::string_view& list : found) {
      for_each_step(std::exchange(list, absent_),
                    [&](std::string_view feature) { steps.push_back(feature); });
      steps_->append_int64(splits_.size() - 1 + std::ssize(steps));
    }
    take_features(steps, bytes);
  }

  Lists finish() {
    Array splits = splits_.finish();
    Array values = values_.finish();
    const std::span bounds(splits.mutable_data<int64_t>(), splits.size());
    if (dtype_ == DType::int64) {
      std::optional<Array> decoded = decode_varints(values, bounds);
      values = decoded ? std::move(*decoded) : throw malformed();
    }
    if (dtype_ == DType::float32) {
      values = {dtype_, values.size() / 4, values.items()};
      for (int64_t& split : bounds) split >>= 2;
    }
    return {std::move(values), Axis::ragged(std::move(splits)),
            steps_ ? Axis::ragged(steps_->finish()) : Axis(), std::move(is_present_)};
  }

 private:
  /// They have at most that many bytes.
  void take_features(std::span<std::string_view> features, int64_t bytes) {
    const std::string_view absent = absent_;
    constexpr size_t kShortCopy = 32;
    auto* split = splits_.extend<int64_t>(std::ssize(features));
    const uint32_t kind = wire::nested(list_field(dtype_));
    // Most Features are one short run, behind four bytes that follow from its size.
    const auto is_one_run = [=](std::string_view feature) {
      const uint64_t expected = kind + 0x0a0200 + (feature.size() - 4) * 0x01000100;
      return feature.size() - 4 < 126 && word_at(feature.data(), 4) == expected;
    };
    if (dtype_ == DType::string) {
      for (std::string_view& place : features) {
        const std::string_view feature = std::exchange(place, absent);
        if (is_one_run(feature)) {
          copy_with_slack(
              reinterpret_cast<const std::byte*>(feature.data() + 4), std::ssize(feature) - 4,
              reinterpret_cast<std::byte*>(values_.extend_string(std::ssize(feature) - 4)));
        } else if (!feature.empty()) {
          add_runs(feature, [&](std::string_view run) { values_.append_string(run); });
        }
        *split++ = values_.size();
      }
      return;
    }
    char* out = values_.extend<char>(bytes);
    const char* const first = values_.data<char>();
    const bool has_floats = dtype_ == DType::float32;
    for (std::string_view& place : features) {
      const std::string_view feature = std::exchange(place, absent);
      const size_t size = feature.size() - 4;
      if (is_one_run(feature) &&
          (has_floats ? size % 4 == 0 : static_cast<int8_t>(feature.back()) >= 0)) [[likely]] {
        std::memcpy(out, feature.data() + 4, kShortCopy);
        if (size > kShortCopy) std::memcpy(out, feature.data() + 4, size);
        out += size;
      } else {
        out = copy_runs(feature, out);
      }
      *split++ = out - first;
    }
    values_.drop_last(values_.size() - (out - first));
  }

  [[gnu::noinline]] char* copy_runs(std::string_view feature, char* out) const {
    add_runs(feature, [&](std::string_view run) { out += run.copy(out, run.size()); });
    return out;
  }

  template <class Add>
  void add_runs(std::string_view feature, const Add& add) const {
    for_each_run(feature, [&](DType found, std::string_view run) {
      if (found != dtype_)
        throw data_error("it holds {} values, not {}", name_of(found), name_of(dtype_));
      if (run.data() != nullptr) add(run);
    });
  }

  DType dtype_;
  Array is_present_;
  std::string_view absent_;
  ArrayBuilder values_;
  ArrayBuilder splits_;
  std::optional<ArrayBuilder> steps_;  // Only for feature lists.
};

}  // namespace

ListReader::ListReader(Map map, std::vector<Key> keys)
    : map_(map), keys_(std::move(keys)), shift_(60 - std::bit_width(keys_.size())) {
  // A key that is not where it is looked for first costs a mispredicted branch in each record.
  std::pair<size_t, uint64_t> best(keys_.size() + 1, 0);
  for (uint64_t attempt = 1; attempt <= 16 && best.first > 0; ++attempt) {
    multiplier_ = scramble(attempt) | 1;
    best = std::min(best, {fill_table(), multiplier_});
  }
  multiplier_ = best.second;
  fill_table();
}

size_t ListReader::fill_table() {
  const auto none = static_cast<uint32_t>(keys_.size());
  table_.assign(size_t{1} << (64 - shift_), {.key = none});
  size_t displaced = 0;
  for (uint32_t key = 0; key < none; ++key) {
    const std::string padded = keys_[key].name + std::string(8, '\0');
    const std::string_view name(padded.data(), keys_[key].name.size());
    size_t place = hash_of(name, multiplier_) >> shift_;
    displaced += table_[place].key != none ? 1 : 0;
    while (table_[place].key != none) place = (place + 1) % table_.size();
    table_[place] = {word_at(name.data(), name.size()), static_cast<uint32_t>(name.size()), key};
  }
  return displaced;
}

[[gnu::always_inline]] inline uint32_t ListReader::find(std::string_view name) const {
  const uint64_t head = word_at(name.data(), name.size());
  for (size_t place = hash_of(name, multiplier_) >> shift_;;
       place = (place + 1) & (table_.size() - 1)) {
    const Slot& slot = table_[place];
    if (slot.head == head && slot.size == name.size() &&
        (name.size() <= 8 || keys_[slot.key].name == name))
      return slot.key;
    if (slot.key == keys_.size()) return slot.key;
  }
}

// First each record says where its features are, and then each key's are decoded in a loop of their
// own. Both loops then take nearly the same path each time, in whatever order the keys come.
std::vector<Lists> ListReader::read(Array records, const std::vector<bool>& wanted) const {
  constexpr int64_t kTile = 44;
  if (records.character_buffer().is_borrowed()) records = records.copy();
  const int64_t tile = std::min(kTile, records.size());
  std::vector<std::string_view> found((keys_.size() + 1) * tile);
  std::vector<std::optional<Collector>> collectors(keys_.size());
  const Array flags =
      Array::allocate(DType::boolean, std::ranges::count(wanted, true) * records.size());
  for (size_t key = 0, used = 0; key < keys_.size(); ++key) {
    if (!wanted[key]) continue;
    const Array own = flags.slice(static_cast<int64_t>(used++) * records.size(), records.size());
    std::fill_n(found.data() + key * tile, tile,
                collectors[key].emplace(map_, keys_[key].dtype, own).absent());
  }
  const auto for_each_wanted = [&](const auto& visit) {
    size_t key = 0;
    try {
      for (; key < keys_.size(); ++key) {
        if (wanted[key]) guarded([&] { visit(key); });
      }
    } catch (Error& error) {
      error.add_context("feature " + quote(keys_[key].name));
      throw;
    }
  };
  const bool keeps_empty = map_ == Map::feature_lists;
  for (int64_t first = 0; first < records.size(); first += tile) {
    const int64_t count = std::min(tile, records.size() - first);
    guarded([&] {
      for (int64_t row = 0; row < count; ++row) {
        for_each_entry(records.string_at(first + row), map_,
                       [this, tile, keeps_empty, out = found.data() + row](std::string_view name,
                                                                           std::string_view value)
                           __attribute__((always_inline)) {
                             if (!value.empty() || keeps_empty) out[find(name) * tile] = value;
                           });
      }
    });
    for_each_wanted([&](size_t key) {
      collectors[key]->take(std::span(found).subspan(key * tile, count), first);
    });
  }
  std::vector<Lists> lists(keys_.size());
  for_each_wanted([&](size_t key) { lists[key] = collectors[key]->finish(); });
  return lists;
}

}  // namespace feedmill::example
