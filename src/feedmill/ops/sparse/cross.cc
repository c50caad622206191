#include <farmhash.h>
#include <fmt/format.h>
#include <highwayhash/sip_hash.h>

#include <algorithm>

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/sparse/entries.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

int64_t common_rows(Specs args) {
  int64_t rows = kUnknown;
  for (const Spec& input : args) {
    if (input.kind == Kind::ragged || (input.dtype != DType::string && !is_integer(input.dtype))) {
      throw type_error("each input must be sparse or dense, of strings or integers, not {}",
                       to_string(input));
    }
    expect_rank(input, 2, "each input");
    if (!are_compatible({rows}, input.shape->before_axis(1))) {
      throw argument_error("the inputs have {} and {} rows", rows, (*input.shape)[0]);
    }
    rows = std::max(rows, (*input.shape)[0]);
  }
  return rows;
}

/// One input, read row by row.
struct CrossedFeature {
  Array values;                   // Strings or int64.
  std::optional<Tensor> indices;  // In row-major order; absent if the input is dense.
  int64_t width;

  /// The first row from `row` on that has values, and their range. `end` says where the last ended.
  int64_t seek(int64_t row, int64_t& begin, int64_t& end) const {
    if (!indices) {
      end = (begin = row * width) + width;
      return width > 0 ? row : kNoLimit;
    }
    const Entries entries = entries_of(*indices);
    while (begin < entries.count && entries.index(begin)[0] < row) ++begin;
    for (end = begin; end < entries.count && entries.index(end)[0] == row;) ++end;
    return begin < entries.count ? entries.index(begin)[0] : kNoLimit;
  }
};

std::vector<CrossedFeature> features_of(Values args) {
  const auto widened = [](const Array& values) {
    return values.dtype() == DType::string ? values : cast_values(values, DType::int64);
  };
  std::vector<CrossedFeature> features;
  for (const Value& arg : args) {
    if (arg.kind() != Kind::sparse) continue;
    const SparseTensor tensor = canonical(arg.sparse());
    features.push_back({widened(tensor.values().values()), tensor.indices(), 0});
  }
  for (const Value& arg : args) {
    if (arg.kind() == Kind::dense)
      features.push_back({widened(arg.dense().values()), {}, arg.dense().shape()[1]});
  }
  return features;
}

/// Calls `visit(row, begins, ends, count)` for each row in which every feature has values.
template <class Visit>
void for_each_crossed_row(const std::vector<CrossedFeature>& features, int64_t rows,
                          const Visit& visit) {
  std::vector<int64_t> begins(features.size());
  std::vector<int64_t> ends(features.size());
  for (int64_t row = 0; row < rows;) {
    int64_t next = row;
    int64_t count = 1;
    for (size_t i = 0; i < features.size(); ++i) {
      next = std::max(next, features[i].seek(row, begins[i], ends[i]));
      count = saturating_multiply(count, ends[i] - begins[i]);
    }
    if (next == row) visit(row, begins, ends, count);
    row = std::max(next, row + 1);
  }
}

/// `append(picks, out)` makes one cross from a place in each feature's values.
template <class Append>
SparseTensor cross_all(const std::vector<CrossedFeature>& features, int64_t rows, DType dtype,
                       const Append& append) {
  int64_t total = 0;
  int64_t widest = 0;
  for_each_crossed_row(features, rows, [&](int64_t, const auto&, const auto&, int64_t count) {
    total = checked_add(total, count);
    widest = std::max(widest, count);
  });
  ArrayBuilder indices(DType::int64, checked_multiply(total, 2));
  ArrayBuilder values(dtype, total, checked_multiply(total, 8 * std::ssize(features)));
  std::vector<int64_t> picks;
  for_each_crossed_row(features, rows,
                       [&](int64_t row, const auto& begins, const auto& ends, int64_t count) {
                         picks = begins;
                         for (int64_t column = 0; column < count; ++column) {
                           indices.append_int64(row);
                           indices.append_int64(column);
                           append(picks, values);
                           for (size_t i = picks.size(); i-- > 0; picks[i] = begins[i]) {
                             if (++picks[i] < ends[i]) break;
                           }
                         }
                       });
  return sparse_of(indices.finish(), values.finish(), {rows, widest});
}

Element cross(const Op& op, Values args) {
  const int64_t rows = common_rows(specs_of(args));
  std::vector<CrossedFeature> features = features_of(args);
  for (CrossedFeature& feature : features) {
    if (feature.values.dtype() == DType::string) continue;
    ArrayBuilder texts(DType::string, feature.values.size());
    for (const int64_t number : integers_of(feature.values)) {
      const fmt::format_int text(number);
      texts.append_string({text.data(), text.size()});
    }
    feature.values = texts.finish();
  }
  const std::string_view separator = op.get<std::string>("separator");
  return cross_all(features, rows, DType::string, [&](Dims picks, ArrayBuilder& out) {
    append_joined(
        std::ssize(picks), separator,
        [&](int64_t i) { return features[i].values.string_at(picks[i]); }, out);
  });
}

/// Which of TensorFlow's two hashed crosses the settings ask for.
struct Hashing : Opaque {
  explicit Hashing(const Op& op) {
    const auto* strong = op.find<bool>("strong_hash");
    const auto* given_salt = op.find<Shape>("salt");
    const auto* given_key = op.find<int64_t>("hash_key");
    expect_at_least(op.get<int64_t>("num_buckets"), 0, "num_buckets");
    if (op.get<int64_t>("num_buckets") > 0) buckets = op.get<int64_t>("num_buckets");
    if (strong == nullptr && given_salt == nullptr) {
      key = given_key != nullptr && *given_key != 0 ? *given_key : 0xDECAFCAFFE;
      return;
    }
    if (given_key != nullptr)
      throw argument_error("hash_key cannot be combined with strong_hash or salt");
    if (given_salt != nullptr && given_salt->rank() != 2) {
      throw argument_error("salt must be two numbers, not {}", to_string(*given_salt));
    }
    if (strong != nullptr && *strong && given_salt == nullptr)
      throw argument_error("strong_hash needs a salt");
    if (strong != nullptr && *strong) salt = *given_salt;
  }

  int64_t hash(std::string_view bytes) const {
    if (!salt) return static_cast<int64_t>(util::Fingerprint64(bytes.data(), bytes.size()));
    const highwayhash::SipHashState::Key sip_key = {static_cast<uint64_t>((*salt)[0]),
                                                    static_cast<uint64_t>((*salt)[1])};
    return static_cast<int64_t>(highwayhash::SipHash(sip_key, bytes.data(), bytes.size()));
  }

  Array hash_all(const CrossedFeature& feature) const {
    if (feature.values.dtype() == DType::string) {
      return map_strings(feature.values, [this](std::string_view text) { return hash(text); });
    }
    if (key || !feature.indices) return feature.values;
    ArrayBuilder hashes(DType::int64, feature.values.size());
    for (const int64_t& number : integers_of(feature.values)) {
      hashes.append_int64(hash({reinterpret_cast<const char*>(&number), 4}));
    }
    return hashes.finish();
  }

  std::optional<uint64_t> key;  // What a cross starts from; absent for SparseCrossHashed.
  std::optional<Shape> salt;    // Present for the strong hash.
  uint64_t buckets = kNoLimit;
};

uint64_t concatenate_hashes(uint64_t a, uint64_t b) {
  constexpr uint64_t kMultiplier = 0xc6a4a7935bd1e995;
  const auto mix = [](uint64_t x) { return x ^ (x >> 47); };
  return mix(mix(((a ^ kMultiplier) ^ (mix(b * kMultiplier) * kMultiplier)) * kMultiplier) *
             kMultiplier);
}

Element cross_hashed(const Op& op, Values args) {
  const int64_t rows = common_rows(specs_of(args));
  const auto& hashing = op.prepared<Hashing>();
  std::vector<CrossedFeature> features = features_of(args);
  for (CrossedFeature& feature : features) feature.values = hashing.hash_all(feature);
  return cross_all(features, rows, DType::int64, [&](Dims picks, ArrayBuilder& out) {
    uint64_t hash = features[0].values.data<uint64_t>()[picks[0]];
    if (hashing.key) hash = concatenate_hashes(*hashing.key, hash);
    for (size_t i = 1; i < picks.size(); ++i)
      hash = concatenate_hashes(hash, features[i].values.data<uint64_t>()[picks[i]]);
    out.append_int64(static_cast<int64_t>(hash % hashing.buckets));
  });
}

Rule rule_for(DType dtype) {
  return [=](const Op&, Specs args) -> ElementSpec {
    return Spec::sparse(dtype, {common_rows(args), kUnknown});
  };
}

[[gnu::constructor(kDefineOps)]] void define_sparse_cross_ops() {
  define_op("sparse.cross(inputs: list, separator: str = '_X_')",
            "For each row, every way of picking one value from each input, joined by the "
            "separator. The inputs are sparse or dense matrices of strings or integers. The sparse "
            "ones come first whatever the order given, and the last varies fastest.",
            rule_for(DType::string), PerElement{cross});
  define_op(
      "sparse.cross_hashed(inputs: list, num_buckets: int = 0, hash_key: int = None, strong_hash: "
      "bool = None, salt: ints = None)",
      "The crosses of `cross` as TensorFlow's very ids. Giving `strong_hash` or `salt`, two "
      "numbers, selects its SparseCrossHashed, which has no hash key and hashes only the low 4 "
      "bytes of a sparse integer.",
      rule_for(DType::int64), PerElement{cross_hashed})
      .prepare = [](const Op& op) { return std::make_shared<Hashing>(op); };
}

}  // namespace
}  // namespace feedmill
