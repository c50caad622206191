#pragma once

#include "feedmill/ops/function.h"

namespace feedmill {

struct VocabularyOptions {
  int64_t first_id = 0;
  /// The id of unknown tokens. With neither this nor buckets, an unknown token is an error.
  std::optional<int64_t> default_id = {};
  /// Unknown tokens hash into this many ids after the last token's, as in TensorFlow.
  int64_t num_oov_buckets = 0;
  DType dtype = DType::int64;
};

/// An immutable table from tokens to consecutive ids.
class Vocabulary {
 public:
  /// Throws if a token is repeated.
  explicit Vocabulary(const Tensor& tokens, const VocabularyOptions& options = {});
  /// One token a line, less trailing white space. Only the last lines may be blank.
  static Vocabulary from_file(const std::string& path, const VocabularyOptions& options = {});

  /// The vocabulary whose `table()` that is, if any.
  static std::optional<Vocabulary> with_table(const std::shared_ptr<Resource>& table);

  /// The number of tokens.
  int64_t size() const { return tokens().size(); }
  const Array& tokens() const;
  const VocabularyOptions& options() const;
  const std::shared_ptr<Resource>& table() const { return table_; }

  template <class X>
  auto lookup(const X& tokens) const {
    return Function<2>{"Vocabulary.lookup"}(table_, tokens);
  }
  /// An id without a token is an error.
  template <class X>
  auto reverse_lookup(const X& ids) const {
    return Function<2>{"Vocabulary.reverse_lookup"}(table_, ids);
  }

 private:
  Vocabulary() = default;

  std::shared_ptr<Resource> table_;
};

}  // namespace feedmill
