// Written by `./dev generate` from the ops' declarations. docs/ops.md says what each does.
// clang-format off
#pragma once

#include "feedmill/ops/function.h"

namespace feedmill {

namespace options {
struct AdjointAAdjointB { Argument adjoint_a = {}, adjoint_b = {}; };
struct Axis { Argument axis = {}; };
struct AxisBatchDims { Argument axis = {}, batch_dims = {}; };
struct AxisDirectionStable { Argument axis = {}, direction = {}, stable = {}; };
struct AxisExclusiveReverse { Argument axis = {}, exclusive = {}, reverse = {}; };
struct AxisKeepdims { Argument axis = {}, keepdims = {}; };
struct AxisKeepdimsOutputIsSparse { Argument axis = {}, keepdims = {}, output_is_sparse = {}; };
struct AxisKeepdimsSeparator { Argument axis = {}, keepdims = {}, separator = {}; };
struct AxisLeftPadRightPad { Argument axis = {}, left_pad = {}, right_pad = {}; };
struct AxisOutType { Argument axis = {}, out_type = {}; };
struct ByPadded { Argument by = {}, padded = {}; };
struct ClipValueMinClipValueMax { Argument clip_value_min = {}, clip_value_max = {}; };
struct DefaultValueShape { Argument default_value = {}, shape = {}; };
struct DefaultValueValidateIndices { Argument default_value = {}, validate_indices = {}; };
struct Dtype { Argument dtype = {}; };
struct Encoding { Argument encoding = {}; };
struct ExpandNonconcatDims { Argument expand_nonconcat_dims = {}; };
struct Fill { Argument fill = {}; };
struct InputEncodingErrorsReplacementChar { Argument input_encoding = {}, errors = {}, replacement_char = {}; };
struct LengthsBy { Argument lengths = {}, by = {}; };
struct LengthsPaddingRaggedRank { Argument lengths = {}, padding = {}, ragged_rank = {}; };
struct LengthsStartIdEndIdPaddingValue { Argument lengths = {}, start_id = {}, end_id = {}, padding_value = {}; };
struct LimitDeltaDtype { Argument limit = {}, delta = {}, dtype = {}; };
struct LittleEndianFixedLength { Argument little_endian = {}, fixed_length = {}; };
struct MaxRecordBytes { Argument max_record_bytes = {}; };
struct MaxlenDtype { Argument maxlen = {}, dtype = {}; };
struct MeanStddevDtypeSeed { Argument mean = {}, stddev = {}, dtype = {}, seed = {}; };
struct MinvalMaxvalDtypeSeed { Argument minval = {}, maxval = {}, dtype = {}, seed = {}; };
struct ModeConstantValues { Argument mode = {}, constant_values = {}; };
struct NormalizationForm { Argument normalization_form = {}; };
struct NrowsValidate { Argument nrows = {}, validate = {}; };
struct NumBucketsHashKeyStrongHashSalt { Argument num_buckets = {}, hash_key = {}, strong_hash = {}, salt = {}; };
struct OnValueOffValueAxisDtype { Argument on_value = {}, off_value = {}, axis = {}, dtype = {}; };
struct OutType { Argument out_type = {}; };
struct Perm { Argument perm = {}; };
struct Rank { Argument rank = {}; };
struct ReplaceGlobal { Argument replace_global = {}; };
struct ReturnReverseIndexMap { Argument return_reverse_index_map = {}; };
struct Seed { Argument seed = {}; };
struct SepMaxsplit { Argument sep = {}, maxsplit = {}; };
struct Separator { Argument separator = {}; };
struct SeparatorPadValuesPaddingWidthPreserveShortSequences { Argument separator = {}, pad_values = {}, padding_width = {}, preserve_short_sequences = {}; };
struct Shape { Argument shape = {}; };
struct StartStopStepAxis { Argument start = {}, stop = {}, step = {}, axis = {}; };
struct SubwordTokenIsSpacer { Argument subword_token = {}, is_spacer = {}; };
struct Threshold { Argument threshold = {}; };
struct Unit { Argument unit = {}; };
struct Validate { Argument validate = {}; };
struct XY { Argument x = {}, y = {}; };
}  // namespace options

/// (start, limit=None, delta=1, dtype=None)
inline constexpr Function<1, options::LimitDeltaDtype> arange{"range"};
/// (values, axis=-1, direction='ASCENDING', stable=False)
inline constexpr Function<1, options::AxisDirectionStable> argsort{"argsort"};
/// (tensor, mask, axis=None)
inline constexpr Function<2, options::Axis> boolean_mask{"boolean_mask"};
/// (x, dtype)
inline constexpr Function<2> cast{"cast"};
/// (values, axis)
inline constexpr Function<2> concat{"concat"};
/// (x, shape=None)
inline constexpr Function<1, options::Shape> ensure_shape{"ensure_shape"};
/// (input, axis)
inline constexpr Function<2> expand_dims{"expand_dims"};
/// (dims, value)
inline constexpr Function<2> fill{"fill"};
/// (self)
inline constexpr Function<1> flat_values{"flat_values"};
/// (params, indices, axis=None, batch_dims=0)
inline constexpr Function<2, options::AxisBatchDims> gather{"gather"};
/// (condition, x, y)
inline constexpr Function<3> if_else{"if_else"};
/// (input, indices, axis=0)
inline constexpr Function<2, options::Axis> index{"index"};
/// (indices, depth, on_value=None, off_value=None, axis=None, dtype=None)
inline constexpr Function<2, options::OnValueOffValueAxisDtype> one_hot{"one_hot"};
/// (input, dtype=None)
inline constexpr Function<1, options::Dtype> ones_like{"ones_like"};
/// (tensor, paddings, mode='CONSTANT', constant_values=None)
inline constexpr Function<2, options::ModeConstantValues> pad{"pad"};
/// (data, axis=-1, left_pad=None, right_pad=None)
inline constexpr Function<1, options::AxisLeftPadRightPad> pad_along_dimension{"pad_along_dimension"};
/// (values, size, fill=None)
inline constexpr Function<2, options::Fill> pad_to_size{"pad_to_size"};
/// (tensor, shape)
inline constexpr Function<2> reshape{"reshape"};
/// (input, shift, axis)
inline constexpr Function<3> roll{"roll"};
/// (lengths, maxlen=None, dtype='bool')
inline constexpr Function<1, options::MaxlenDtype> sequence_mask{"sequence_mask"};
/// (input, out_type='int32')
inline constexpr Function<1, options::OutType> shape{"shape"};
/// (input, out_type='int32')
inline constexpr Function<1, options::OutType> size{"size"};
/// (input, start=None, stop=None, step=None, axis=0)
inline constexpr Function<1, options::StartStopStepAxis> slice{"slice"};
/// (input, axis=None)
inline constexpr Function<1, options::Axis> squeeze{"squeeze"};
/// (values, axis=0)
inline constexpr Function<1, options::Axis> stack{"stack"};
/// (input, multiples)
inline constexpr Function<2> tile{"tile"};
/// (a, perm=None)
inline constexpr Function<1, options::Perm> transpose{"transpose"};
/// (self)
inline constexpr Function<1> values{"values"};
/// (condition, x=None, y=None)
inline constexpr Function<1, options::XY> where{"where"};
/// (self, new_values)
inline constexpr Function<2> with_flat_values{"with_flat_values"};
/// (self, new_values)
inline constexpr Function<2> with_values{"with_values"};
/// (input, dtype=None)
inline constexpr Function<1, options::Dtype> zeros_like{"zeros_like"};

namespace dynamic_shape {
/// (self, axis, lengths)
inline constexpr Function<3> broadcast_dimension{"RaggedTensorDynamicShape.broadcast_dimension"};
/// (self, rank)
inline constexpr Function<2> broadcast_to_rank{"RaggedTensorDynamicShape.broadcast_to_rank"};
/// (self, axis)
inline constexpr Function<2> dimension_size{"RaggedTensorDynamicShape.dimension_size"};
/// (dim_sizes)
inline constexpr Function<1> from_dim_sizes{"RaggedTensorDynamicShape.from_dim_sizes"};
/// (rt_input)
inline constexpr Function<1> from_tensor{"RaggedTensorDynamicShape.from_tensor"};
/// (self, axis)
inline constexpr Function<2> is_ragged{"RaggedTensorDynamicShape.is_ragged"};
}  // namespace dynamic_shape

namespace io {
/// (input_bytes, out_type, little_endian=True, fixed_length=None)
inline constexpr Function<2, options::LittleEndianFixedLength> decode_raw{"io.decode_raw"};
/// (serialized_sparse, dtype, rank=None)
inline constexpr Function<2, options::Rank> deserialize_many_sparse{"io.deserialize_many_sparse"};
/// (serialized_sparse, dtype, rank=None)
inline constexpr Function<2, options::Rank> deserialize_sparse{"io.deserialize_sparse"};
/// (serialized, out_type)
inline constexpr Function<2> parse_tensor{"io.parse_tensor"};
/// (filename, max_record_bytes=1073741824)
inline constexpr Function<1, options::MaxRecordBytes> read_file{"io.read_file"};
/// (sp_input, out_type='string')
inline constexpr Function<1, options::OutType> serialize_many_sparse{"io.serialize_many_sparse"};
/// (sp_input, out_type='string')
inline constexpr Function<1, options::OutType> serialize_sparse{"io.serialize_sparse"};
/// (tensor)
inline constexpr Function<1> serialize_tensor{"io.serialize_tensor"};
}  // namespace io

namespace math {
/// (x)
inline constexpr Function<1> abs{"math.abs"};
/// (x)
inline constexpr Function<1> acos{"math.acos"};
/// (x)
inline constexpr Function<1> acosh{"math.acosh"};
/// (x, y)
inline constexpr Function<2> add{"math.add"};
/// (x)
inline constexpr Function<1> asin{"math.asin"};
/// (x)
inline constexpr Function<1> asinh{"math.asinh"};
/// (x)
inline constexpr Function<1> atan{"math.atan"};
/// (x)
inline constexpr Function<1> atanh{"math.atanh"};
/// (input, boundaries)
inline constexpr Function<2> bucketize{"math.bucketize"};
/// (x)
inline constexpr Function<1> ceil{"math.ceil"};
/// (t, clip_value_min=None, clip_value_max=None)
inline constexpr Function<1, options::ClipValueMinClipValueMax> clip{"math.clip"};
/// (x)
inline constexpr Function<1> conj{"math.conj"};
/// (x)
inline constexpr Function<1> cos{"math.cos"};
/// (x)
inline constexpr Function<1> cosh{"math.cosh"};
/// (x, axis=0, exclusive=False, reverse=False)
inline constexpr Function<1, options::AxisExclusiveReverse> cumsum{"math.cumsum"};
/// (x, y)
inline constexpr Function<2> divide{"math.divide"};
/// (x, y)
inline constexpr Function<2> divide_no_nan{"math.divide_no_nan"};
/// (x, y)
inline constexpr Function<2> equal{"math.equal"};
/// (x)
inline constexpr Function<1> exp{"math.exp"};
/// (x)
inline constexpr Function<1> expm1{"math.expm1"};
/// (x)
inline constexpr Function<1> floor{"math.floor"};
/// (x, y)
inline constexpr Function<2> floordiv{"math.floordiv"};
/// (x, y)
inline constexpr Function<2> floormod{"math.floormod"};
/// (x, y)
inline constexpr Function<2> greater{"math.greater"};
/// (x, y)
inline constexpr Function<2> greater_equal{"math.greater_equal"};
/// (x)
inline constexpr Function<1> imag{"math.imag"};
/// (x)
inline constexpr Function<1> is_finite{"math.is_finite"};
/// (x)
inline constexpr Function<1> is_inf{"math.is_inf"};
/// (x)
inline constexpr Function<1> is_nan{"math.is_nan"};
/// (x, y)
inline constexpr Function<2> less{"math.less"};
/// (x, y)
inline constexpr Function<2> less_equal{"math.less_equal"};
/// (x)
inline constexpr Function<1> log{"math.log"};
/// (x)
inline constexpr Function<1> log1p{"math.log1p"};
/// (x, y)
inline constexpr Function<2> logical_and{"math.logical_and"};
/// (x)
inline constexpr Function<1> logical_not{"math.logical_not"};
/// (x, y)
inline constexpr Function<2> logical_or{"math.logical_or"};
/// (x, y)
inline constexpr Function<2> logical_xor{"math.logical_xor"};
/// (x, y)
inline constexpr Function<2> maximum{"math.maximum"};
/// (x, y)
inline constexpr Function<2> minimum{"math.minimum"};
/// (x, y)
inline constexpr Function<2> multiply{"math.multiply"};
/// (x)
inline constexpr Function<1> negative{"math.negative"};
/// (x, y)
inline constexpr Function<2> not_equal{"math.not_equal"};
/// (x, y)
inline constexpr Function<2> pow{"math.pow"};
/// (x)
inline constexpr Function<1> real{"math.real"};
/// (x)
inline constexpr Function<1> reciprocal{"math.reciprocal"};
/// (input_tensor, axis=None, keepdims=False)
inline constexpr Function<1, options::AxisKeepdims> reduce_all{"math.reduce_all"};
/// (input_tensor, axis=None, keepdims=False)
inline constexpr Function<1, options::AxisKeepdims> reduce_any{"math.reduce_any"};
/// (input_tensor, axis=None, keepdims=False)
inline constexpr Function<1, options::AxisKeepdims> reduce_max{"math.reduce_max"};
/// (input_tensor, axis=None, keepdims=False)
inline constexpr Function<1, options::AxisKeepdims> reduce_mean{"math.reduce_mean"};
/// (input_tensor, axis=None, keepdims=False)
inline constexpr Function<1, options::AxisKeepdims> reduce_min{"math.reduce_min"};
/// (input_tensor, axis=None, keepdims=False)
inline constexpr Function<1, options::AxisKeepdims> reduce_prod{"math.reduce_prod"};
/// (input_tensor, axis=None, keepdims=False)
inline constexpr Function<1, options::AxisKeepdims> reduce_sum{"math.reduce_sum"};
/// (x)
inline constexpr Function<1> round{"math.round"};
/// (x)
inline constexpr Function<1> rsqrt{"math.rsqrt"};
/// (x)
inline constexpr Function<1> sigmoid{"math.sigmoid"};
/// (x)
inline constexpr Function<1> sign{"math.sign"};
/// (x)
inline constexpr Function<1> sin{"math.sin"};
/// (x)
inline constexpr Function<1> sinh{"math.sinh"};
/// (x)
inline constexpr Function<1> softplus{"math.softplus"};
/// (x)
inline constexpr Function<1> sqrt{"math.sqrt"};
/// (x)
inline constexpr Function<1> square{"math.square"};
/// (x, y)
inline constexpr Function<2> squared_difference{"math.squared_difference"};
/// (x, y)
inline constexpr Function<2> subtract{"math.subtract"};
/// (x)
inline constexpr Function<1> tan{"math.tan"};
/// (x)
inline constexpr Function<1> tanh{"math.tanh"};
/// (data, segment_ids, num_segments)
inline constexpr Function<3> unsorted_segment_sum{"math.unsorted_segment_sum"};
}  // namespace math

namespace ragged {
/// (data, mask)
inline constexpr Function<2> boolean_mask{"ragged.boolean_mask"};
/// (self, axis=None, out_type='int64')
inline constexpr Function<1, options::AxisOutType> bounding_shape{"RaggedTensor.bounding_shape"};
/// (shape_x, shape_y)
inline constexpr Function<2> broadcast_dynamic_shape{"ragged.broadcast_dynamic_shape"};
/// (rt_input, shape)
inline constexpr Function<2> broadcast_to{"ragged.broadcast_to"};
/// (values, starts)
inline constexpr Function<2> cut{"ragged.cut"};
/// (values, row_lengths, validate=True)
inline constexpr Function<2, options::Validate> from_row_lengths{"RaggedTensor.from_row_lengths"};
/// (values, row_limits, validate=True)
inline constexpr Function<2, options::Validate> from_row_limits{"RaggedTensor.from_row_limits"};
/// (values, row_splits, validate=True)
inline constexpr Function<2, options::Validate> from_row_splits{"RaggedTensor.from_row_splits"};
/// (values, row_starts, validate=True)
inline constexpr Function<2, options::Validate> from_row_starts{"RaggedTensor.from_row_starts"};
/// (st_input)
inline constexpr Function<1> from_sparse{"RaggedTensor.from_sparse"};
/// (tensor, lengths=None, padding=None, ragged_rank=1)
inline constexpr Function<1, options::LengthsPaddingRaggedRank> from_tensor{"RaggedTensor.from_tensor"};
/// (values, uniform_row_length, nrows=None, validate=True)
inline constexpr Function<2, options::NrowsValidate> from_uniform_row_length{"RaggedTensor.from_uniform_row_length"};
/// (values, value_rowids, nrows=None, validate=True)
inline constexpr Function<2, options::NrowsValidate> from_value_rowids{"RaggedTensor.from_value_rowids"};
/// (self, outer_axis, inner_axis)
inline constexpr Function<3> merge_dims{"RaggedTensor.merge_dims"};
/// (self)
inline constexpr Function<1> nested_row_splits{"RaggedTensor.nested_row_splits"};
/// (self, out_type='int64')
inline constexpr Function<1, options::OutType> nrows{"RaggedTensor.nrows"};
/// (self, out_type='int64')
inline constexpr Function<1, options::OutType> ragged_rank{"RaggedTensor.ragged_rank"};
/// (self, axis=1)
inline constexpr Function<1, options::Axis> row_lengths{"RaggedTensor.row_lengths"};
/// (self)
inline constexpr Function<1> row_limits{"RaggedTensor.row_limits"};
/// (self)
inline constexpr Function<1> row_splits{"RaggedTensor.row_splits"};
/// (self)
inline constexpr Function<1> row_starts{"RaggedTensor.row_starts"};
/// (values, axis=0)
inline constexpr Function<1, options::Axis> stack{"ragged.stack"};
/// (self, default_value=None, shape=None)
inline constexpr Function<1, options::DefaultValueShape> to_tensor{"RaggedTensor.to_tensor"};
/// (self)
inline constexpr Function<1> value_rowids{"RaggedTensor.value_rowids"};
}  // namespace ragged

namespace random {
/// (shape, mean=0, stddev=1, dtype='float32', seed=None)
inline constexpr Function<1, options::MeanStddevDtypeSeed, true> normal{"random.normal"};
/// (value, seed=None)
inline constexpr Function<1, options::Seed, true> shuffle{"random.shuffle"};
/// (shape, minval=0, maxval=None, dtype='float32', seed=None)
inline constexpr Function<1, options::MinvalMaxvalDtypeSeed, true> uniform{"random.uniform"};
}  // namespace random

namespace sparse {
/// (a, b, threshold=0)
inline constexpr Function<2, options::Threshold> add{"sparse.add"};
/// (backprop_val_grad, a_indices, b_indices, sum_indices)
inline constexpr Function<4> add_grad{"sparse.add_grad"};
/// (ids, size)
inline constexpr Function<2> bag_of_ids{"sparse.bag_of_ids"};
/// (sp_input)
inline constexpr Function<1> coalesce{"sparse.coalesce"};
/// (axis, sp_inputs, expand_nonconcat_dims=False)
inline constexpr Function<2, options::ExpandNonconcatDims> concat{"sparse.concat"};
/// (inputs, separator='_X_')
inline constexpr Function<1, options::Separator> cross{"sparse.cross"};
/// (inputs, num_buckets=0, hash_key=None, strong_hash=None, salt=None)
inline constexpr Function<1, options::NumBucketsHashKeyStrongHashSalt> cross_hashed{"sparse.cross_hashed"};
/// (sp_t, dense_t)
inline constexpr Function<2> cwise_add{"sparse.cwise_add"};
/// (sp_t, dense_t)
inline constexpr Function<2> cwise_div{"sparse.cwise_div"};
/// (sp_t, dense_t)
inline constexpr Function<2> cwise_mul{"sparse.cwise_mul"};
/// (self)
inline constexpr Function<1> dense_shape{"SparseTensor.dense_shape"};
/// (sp_input, default_value, return_reverse_index_map=False)
inline constexpr Function<2, options::ReturnReverseIndexMap> fill_empty_rows{"sparse.fill_empty_rows"};
/// (reverse_index_map, grad_values)
inline constexpr Function<2> fill_empty_rows_grad{"sparse.fill_empty_rows_grad"};
/// (tensor)
inline constexpr Function<1> from_dense{"SparseTensor.from_dense"};
/// (values)
inline constexpr Function<1> from_sequence{"SparseTensor.from_sequence"};
/// (self)
inline constexpr Function<1> indices{"SparseTensor.indices"};
/// (indices, values, dense_shape)
inline constexpr Function<3> make{"SparseTensor"};
/// (sp_a, sp_b)
inline constexpr Function<2> maximum{"sparse.maximum"};
/// (sp_a, sp_b)
inline constexpr Function<2> minimum{"sparse.minimum"};
/// (sp_input, axis=None, keepdims=False, output_is_sparse=False)
inline constexpr Function<1, options::AxisKeepdimsOutputIsSparse> reduce_max{"sparse.reduce_max"};
/// (sp_input, axis=None, keepdims=False, output_is_sparse=False)
inline constexpr Function<1, options::AxisKeepdimsOutputIsSparse> reduce_sum{"sparse.reduce_sum"};
/// (sp_input)
inline constexpr Function<1> reorder{"sparse.reorder"};
/// (sp_input, shape)
inline constexpr Function<2> reshape{"sparse.reshape"};
/// (sp_input, to_retain)
inline constexpr Function<2> retain{"sparse.retain"};
/// (sp_input, start, size)
inline constexpr Function<3> slice{"sparse.slice"};
/// (backprop_val_grad, input_indices, input_start, output_indices)
inline constexpr Function<4> slice_grad{"sparse.slice_grad"};
/// (sp_input)
inline constexpr Function<1> softmax{"sparse.softmax"};
/// (sp_a, b, adjoint_a=False, adjoint_b=False)
inline constexpr Function<2, options::AdjointAAdjointB> sparse_dense_matmul{"sparse.sparse_dense_matmul"};
/// (sp_input, num_split, axis)
inline constexpr Function<3> split{"sparse.split"};
/// (sp_input, default_value=None, validate_indices=True)
inline constexpr Function<1, options::DefaultValueValidateIndices> to_dense{"sparse.to_dense"};
/// (sp_input, perm=None)
inline constexpr Function<1, options::Perm> transpose{"sparse.transpose"};
}  // namespace sparse

namespace strings {
/// (input, suffix)
inline constexpr Function<2> ends_with{"strings.ends_with"};
/// (inputs, separator='')
inline constexpr Function<1, options::Separator> join{"strings.join"};
/// (input, unit='BYTE')
inline constexpr Function<1, options::Unit> length{"strings.length"};
/// (input, encoding='')
inline constexpr Function<1, options::Encoding> lower{"strings.lower"};
/// (data, ngram_width, separator=' ', pad_values=None, padding_width=None, preserve_short_sequences=False)
inline constexpr Function<2, options::SeparatorPadValuesPaddingWidthPreserveShortSequences> ngrams{"strings.ngrams"};
/// (input, normalization_form='NFKC')
inline constexpr Function<1, options::NormalizationForm> normalize{"strings.normalize"};
/// (inputs, axis=None, keepdims=False, separator='')
inline constexpr Function<1, options::AxisKeepdimsSeparator> reduce_join{"strings.reduce_join"};
/// (input, pattern)
inline constexpr Function<2> regex_full_match{"strings.regex_full_match"};
/// (input, pattern, rewrite, replace_global=True)
inline constexpr Function<3, options::ReplaceGlobal> regex_replace{"strings.regex_replace"};
/// (input, sep=None, maxsplit=-1)
inline constexpr Function<1, options::SepMaxsplit> split{"strings.split"};
/// (input, prefix)
inline constexpr Function<2> starts_with{"strings.starts_with"};
/// (input)
inline constexpr Function<1> strip{"strings.strip"};
/// (input, pos, len, unit='BYTE')
inline constexpr Function<3, options::Unit> substr{"strings.substr"};
/// (input, num_buckets)
inline constexpr Function<2> to_hash_bucket_fast{"strings.to_hash_bucket_fast"};
/// (input, out_type='float32')
inline constexpr Function<1, options::OutType> to_number{"strings.to_number"};
/// (input, input_encoding='UTF-8', errors='replace', replacement_char=65533)
inline constexpr Function<1, options::InputEncodingErrorsReplacementChar> unicode_split{"strings.unicode_split"};
}  // namespace strings

namespace text {
/// (ids, lengths=None, start_id=None, end_id=None, padding_value=0)
inline constexpr Function<1, options::LengthsStartIdEndIdPaddingValue> add_sequence_controls{"text.add_sequence_controls"};
/// (tokens, lengths=None, by='space')
inline constexpr Function<1, options::LengthsBy> detokenize{"text.detokenize"};
/// (text, by='space', padded=False)
inline constexpr Function<1, options::ByPadded> tokenize{"text.tokenize"};
/// (tokens)
inline constexpr Function<1> tokens_to_chars{"text.tokens_to_chars"};
/// (tokens, subword_token='￭', is_spacer=None)
inline constexpr Function<1, options::SubwordTokenIsSpacer> tokens_to_words{"text.tokens_to_words"};
/// (tokens)
inline constexpr Function<1> word_count{"text.word_count"};
}  // namespace text

}  // namespace feedmill
