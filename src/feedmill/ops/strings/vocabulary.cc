#include "feedmill/ops/strings/vocabulary.h"

#include <farmhash.h>

#include "feedmill/io/lines.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/token_index.h"

namespace feedmill {
namespace {

class Table : public Resource {
 public:
  Table(const Array& tokens, const VocabularyOptions& options)
      : tokens_(tokens.copy()), options_(options), places_(tokens_) {
    check_options();
  }

  std::string describe() const override {
    return fmt::format("vocabulary {:x} {} {} {} {}", fingerprint(tokens_), options_.first_id,
                       options_.default_id ? std::to_string(*options_.default_id) : "None",
                       options_.num_oov_buckets, name_of(dtype()));
  }

  const Array& tokens() const { return tokens_; }
  const VocabularyOptions& options() const { return options_; }
  DType dtype() const { return options_.dtype; }

  void look_up(const Array& strings, int64_t* ids) const {
    places_.find(strings, ids);
    const int64_t first = options_.first_id;
    if (const std::optional<int64_t> unknown = options_.default_id) {
      for (int64_t& id : std::span(ids, strings.size()))
        id = (id >> 63 & *unknown) | (~id >> 63 & (first + std::max<int64_t>(id, 0)));
      return;
    }
    for (int64_t i = 0; i < strings.size(); ++i)
      ids[i] = ids[i] != TokenIndex::kAbsent ? first + ids[i] : bucket_of(strings.string_at(i));
  }

  int64_t bucket_of(std::string_view token) const {
    if (options_.num_oov_buckets == 0) {
      throw data_error("the token {} is unknown, and there is no default or num_oov_buckets",
                       quote(token));
    }
    const auto bucket = static_cast<int64_t>(util::Fingerprint64(token.data(), token.size()) %
                                             options_.num_oov_buckets);
    return options_.first_id + tokens_.size() + bucket;
  }

  int64_t place_of(int64_t id) const {
    if (id < options_.first_id || id >= options_.first_id + tokens_.size()) {
      throw data_error("no token has the id {}", id);
    }
    return id - options_.first_id;
  }

 private:
  void check_options() const {
    expect_integers(Spec::dense(dtype(), {}), "dtype");
    expect_at_least(options_.num_oov_buckets, 0, "num_oov_buckets");
    if (options_.default_id && options_.num_oov_buckets > 0) {
      throw argument_error("give default or num_oov_buckets, not both");
    }
    const int64_t ids = checked_add(tokens_.size(), options_.num_oov_buckets);
    const int64_t last = checked_add(options_.first_id, ids) - (ids > 0 ? 1 : 0);
    convert(Tensor::of<int64_t>({options_.first_id, last, options_.default_id.value_or(0)}),
            dtype());
  }

  Array tokens_;
  VocabularyOptions options_;
  TokenIndex places_;
};

Array lookup(const Op& op, const Array& tokens) {
  const auto table = op.resource<Table>("self");
  Array ids = Array::allocate(DType::int64, tokens.size());
  parallel_for(tokens.size(), [&](int64_t begin, int64_t end) {
    table->look_up(tokens.slice(begin, end - begin), ids.mutable_data<int64_t>() + begin);
  });
  return cast_values(std::move(ids), table->dtype());
}

ElementSpec reverse_rule(const Op& /*op*/, Specs args) {
  expect_integers(args[0], "ids");
  return with_dtype(args[0], DType::string);
}

Columns reverse_kernel(const Call& call) {
  const auto table = call.op.resource<Table>("self");
  Array& values = call.args[0].parts[0].values;
  const Array ids = as_int64(values);
  values = take(table->tokens(), integers_of(tabulate(ids.size(), [&](int64_t i) {
                  return table->place_of(integers_of(ids)[i]);
                })));
  return std::move(call.args[0]);
}

[[gnu::constructor(kDefineOps)]] void define_strings_vocabulary_ops() {
  define_string_op(
      "Vocabulary.lookup(self: object, tokens: tensor[string])", "The id of each token.",
      [](const Op& op) { return op.resource<Table>("self")->dtype(); }, lookup);
  define_op("Vocabulary.reverse_lookup(self: object, ids: tensor[int64])",
            "The token of each id. An id without one is an error.", reverse_rule, reverse_kernel);
}

}  // namespace

Vocabulary::Vocabulary(const Tensor& tokens, const VocabularyOptions& options) {
  with_context("Vocabulary", [&] {
    const Value strings = convert(tokens, DType::string);
    expect_rank(strings.spec(), 1, "tokens");
    table_ = std::make_shared<Table>(strings.dense().values(), options);
  });
}

Vocabulary Vocabulary::from_file(const std::string& path, const VocabularyOptions& options) {
  const Array lines = map_strings(read_lines(path), without_trailing_space);
  int64_t count = lines.size();
  while (count > 0 && lines.string_at(count - 1).empty()) --count;
  if (count == 0) throw data_error("{}: the file holds no token", path);
  for (int64_t line = 0; line < count; ++line) {
    if (!lines.string_at(line).empty()) continue;
    // Whether it counts decides the id of every later token.
    throw data_error("{}: line {} is blank; remove it, or give the tokens as a list", path,
                     line + 1);
  }
  return with_context(path,
                      [&] { return Vocabulary(Tensor(lines.slice(0, count), {count}), options); });
}

std::optional<Vocabulary> Vocabulary::with_table(const std::shared_ptr<Resource>& table) {
  Vocabulary vocabulary;
  vocabulary.table_ = std::dynamic_pointer_cast<Table>(table);
  return vocabulary.table_ ? std::optional(vocabulary) : std::nullopt;
}

const Array& Vocabulary::tokens() const { return static_cast<const Table&>(*table_).tokens(); }

const VocabularyOptions& Vocabulary::options() const {
  return static_cast<const Table&>(*table_).options();
}

}  // namespace feedmill
