#include "feedmill/transforms/unique.h"

#include <farmhash.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstring>

#include "feedmill/engine/failures.h"
#include "feedmill/engine/sieve.h"
#include "feedmill/engine/stages.h"

namespace feedmill {
namespace {

using Hash = std::array<uint64_t, 2>;

struct FirstHalf {
  using is_avalanching = void;
  size_t operator()(const Hash& hash) const { return hash[0]; }
};

void append_bytes(const DenseColumn& part, int64_t row, std::string& bytes) {
  const auto append = [&](const void* data, int64_t size) {
    bytes.append(static_cast<const char*>(data), size);
  };
  for (int64_t axis = 0; axis < part.layout.rank(); ++axis) {
    const int64_t size = part.layout.dim(row, axis);
    append(&size, sizeof(size));
  }
  const int64_t first = part.layout.begin(row);
  if (is_plain(part.dtype()))
    return append(part.values.data() + first * item_size(part.dtype()),
                  part.layout.count(row) * item_size(part.dtype()));
  for (int64_t i = first; i < first + part.layout.count(row); ++i) {
    const std::string_view text = part.values.string_at(i);
    const size_t size = text.size();
    append(&size, sizeof(size));
    bytes += text;
  }
}

ElementSpec hashable_spec(const ElementSpec& spec) {
  for (const Spec& leaf : spec.leaves()) {
    if (leaf.dtype == DType::variant) throw type_error("variants cannot be compared");
  }
  return spec;
}

Block beside_hashes(const Block& good, int64_t /*position*/) {
  hashable_spec(spec_of(good.columns));
  Array hashes = Array::allocate(DType::uint64, 2 * good.rows);
  std::string bytes;
  for (int64_t row = 0; row < good.rows; ++row) {
    bytes.clear();
    for (const Column& column : good.columns.leaves()) {
      for (const DenseColumn& part : column.parts) append_bytes(part, row, bytes);
    }
    const util::uint128_t hash = util::Fingerprint128(bytes);
    hashes.mutable_data<Hash>()[row] = {util::Uint128Low64(hash), util::Uint128High64(hash)};
  }
  return good.with_columns(Columns::tuple(
      {good.columns, DenseColumn{Layout::uniform(good.rows, {2}), std::move(hashes)}}));
}

class Deduplicator : public Sieve {
 public:
  explicit Deduplicator(const Checkpoint& from) {
    if (from.anchor && from.anchor->carry) log_->bytes = from.anchor->carry();
    if (log_->bytes.size() % sizeof(Hash) != 0) throw misfit_state();
    for (size_t at = 0; at < log_->bytes.size(); at += sizeof(Hash)) {
      Hash hash;
      std::memcpy(&hash, &log_->bytes[at], sizeof(hash));
      seen_.insert(hash);
    }
  }

  bool judge(Block& block, int64_t /*position*/, int64_t /*given*/,
             std::vector<int64_t>& kept) override {
    const Array hashes = take_second(block);
    const std::lock_guard lock(log_->mutex);
    for_each_row(block, [&](int64_t row, int64_t place) {
      if (place >= 0 && !seen_.insert(hashes.data<Hash>()[place]).second) return;
      if (place >= 0) log_->bytes.append(hashes.data<char>() + place * sizeof(Hash), sizeof(Hash));
      kept.push_back(row);
    });
    return true;
  }

  Anchor state() const override {
    return {.carry = [log = log_, size = log_->bytes.size()] {
      const std::lock_guard lock(log->mutex);
      return log->bytes.substr(0, size);
    }};
  }

 private:
  /// The hashes in the order of their coming, so that any earlier state is a prefix.
  struct Log {
    std::mutex mutex;
    std::string bytes;
  };

  std::shared_ptr<Log> log_ = std::make_shared<Log>();
  boost::unordered_flat_set<Hash, FirstHalf> seen_;
};

}  // namespace

Transform unique() {
  return [](const Dataset& input) {
    return Dataset({
        .name = "unique",
        .inputs = {input},
        .spec = hashable_spec,
        .reads_values = true,
        .open =
            [=](const Pass& pass) {
              return sieve_cursor(pass, good_rows_of_input(pass, beside_hashes),
                                  std::make_unique<Deduplicator>(pass.from));
            },
    });
  };
}

}  // namespace feedmill
