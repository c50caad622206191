#pragma once

#include "feedmill/ops/evaluate.h"
#include "feedmill/serialization/features.h"

// tf.Example and tf.SequenceExample. Each function that takes an Expr gives one.

namespace feedmill::io {

/// A dict with a field for each feature, from one record or a vector of them. In a pipeline, the
/// fields that nothing reads are not decoded.
Expr parse_example(const Expr& serialized, const Features& features);

/// A tuple of three dicts: the context, the feature lists, and the lengths of the dense lists.
Expr parse_sequence_example(const Expr& serialized, const Features& context_features,
                            const Features& sequence_features);

/// One tf.Example from a dict of int64, float32 and string values, or of values that fit those.
Expr serialize_example(const Expr& fields);

inline Element parse_example(const Tensor& serialized, const Features& features) {
  return evaluate(parse_example(Expr(serialized), features));
}
inline Element parse_sequence_example(const Tensor& serialized, const Features& context_features,
                                      const Features& sequence_features) {
  return evaluate(parse_sequence_example(Expr(serialized), context_features, sequence_features));
}
inline Element serialize_example(const Element& fields) {
  return evaluate(serialize_example(Expr(fields)));
}

/// The features with which `parse_example` gives such a batch back from its serialized rows.
Features feature_spec(const ElementSpec& batch);

// Features that fit a sample of records, by key: of a fixed length where all agree on one, and else
// VarLenFeatures. The second is for the feature lists of SequenceExamples.
Features infer_features(const Tensor& records);
Features infer_sequence_features(const Tensor& records);

}  // namespace feedmill::io
