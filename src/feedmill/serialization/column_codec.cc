#include "feedmill/serialization/column_codec.h"

#include <cstring>

#include "feedmill/io/zstd_calls.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/runtime/error.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

constexpr int kLevel = 3;

enum LayoutForm : uint8_t { kUniform, kRepeated, kEachRow };

/// The planes of a dtype: a complex number is two floats.
int64_t plane_count(DType dtype) { return item_size(dtype) / (is_complex(dtype) ? 2 : 1); }

template <int64_t Width>
void split_planes(const uint8_t* __restrict in, int64_t count, uint8_t* __restrict out) {
  for (int64_t i = 0; i < count; ++i) {
#pragma GCC unroll 8
    for (int64_t plane = 0; plane < Width; ++plane) out[plane * count + i] = in[i * Width + plane];
  }
}

template <int64_t Width>
void merge_planes(const uint8_t* __restrict in, int64_t count, uint8_t* __restrict out) {
  for (int64_t i = 0; i < count; ++i) {
#pragma GCC unroll 8
    for (int64_t plane = 0; plane < Width; ++plane) out[i * Width + plane] = in[plane * count + i];
  }
}

/// Collects the bytes of a frame. Like bytes of a number stand together, since they compress well.
class ColumnEncoder {
 public:
  void add_part(const DenseColumn& part) {
    const Layout& layout = part.layout;
    const LayoutForm form = layout.is_repeated()  ? kRepeated
                            : layout.is_uniform() ? kUniform
                                                  : kEachRow;
    bytes_.push_back(form);
    const int64_t rows = form == kEachRow ? layout.rows() : 1;
    for (int64_t axis = 0; axis < layout.rank(); ++axis)
      add_numbers(tabulate(rows, [&](int64_t row) { return layout.dim(row, axis); }));
    const Array& values = part.values;
    if (values.dtype() != DType::string) return add_numbers(values);
    add_numbers(
        tabulate(values.size(), [&](int64_t i) { return std::ssize(values.string_at(i)); }));
    bytes_.insert(bytes_.end(), values.characters() + values.data<int64_t>()[0],
                  values.characters() + values.data<int64_t>()[values.size()]);
  }

  void compress(std::string& out) {
    thread_local const ZstdCompressor context = zstd_compressor();
    ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kLevel);
    ZSTD_CCtx_setPledgedSrcSize(context.get(), bytes_.size());
    ends_.push_back(bytes_.size());
    ZSTD_outBuffer output{
        nullptr, out.size() + ZSTD_compressBound(bytes_.size()) + 32 * ends_.size(), out.size()};
    out.resize(output.size);
    output.dst = out.data();
    ZSTD_inBuffer input{bytes_.data(), 0, 0};
    for (const size_t& end : ends_) {
      input.size = end;
      if (zstd_checked(ZSTD_compressStream2(context.get(), &output, &input,
                                            &end == &ends_.back() ? ZSTD_e_end : ZSTD_e_flush)) !=
          0) {
        throw data_error("zstd needs more room than it said");
      }
    }
    out.resize(output.pos);
  }

 private:
  void add_numbers(const Array& values) {
    const int64_t planes = plane_count(values.dtype());
    const int64_t count = values.nbytes() / planes;
    const size_t start = bytes_.size();
    bytes_.resize(start + values.nbytes());
    (planes == 1   ? split_planes<1>
     : planes == 2 ? split_planes<2>
     : planes == 4 ? split_planes<4>
                   : split_planes<8>)(values.data<uint8_t>(), count, bytes_.data() + start);
    // A long plane gets a table of symbols of its own.
    for (int64_t plane = 1; count >= 512 && plane <= planes; ++plane)
      ends_.push_back(start + plane * count);
  }

  std::vector<uint8_t> bytes_;
  std::vector<size_t> ends_;
};

class ColumnDecoder {
 public:
  explicit ColumnDecoder(const ColumnFrame& frame) {
    thread_local const ZstdDecompressor context = zstd_decompressor();
    rest_ = Buffer::allocate(frame.content_size);
    left_ = static_cast<int64_t>(zstd_checked(ZSTD_decompressDCtx(
        context.get(), rest_.data(), frame.content_size, frame.bytes.data(), frame.bytes.size())));
  }

  DenseColumn part(DType dtype, int64_t rank, int64_t rows) {
    Layout layout = read_layout(rank, rows);
    const int64_t count = layout.value_count();
    if (dtype != DType::string) return {std::move(layout), numbers(dtype, count)};
    const Array lengths = numbers(DType::int64, count);
    Array offsets = Array::allocate(DType::int64, count + 1);
    write_row_splits(integers_of(lengths), offsets.mutable_data<int64_t>());
    return {std::move(layout), {dtype, count, offsets.items(), take(integers_of(offsets)[count])}};
  }

  void finish() const {
    if (left_ != 0) throw data_error("a frame has bytes left over");
  }

 private:
  Buffer take(int64_t bytes) {
    if (bytes > left_) throw data_error("a frame is cut short");
    left_ -= bytes;
    return std::exchange(rest_, rest_.advanced(bytes));
  }

  Array numbers(DType dtype, int64_t count) {
    const int64_t planes = plane_count(dtype);
    const Buffer in = take(checked_multiply(count, item_size(dtype)));
    Array values = Array::allocate(dtype, count);
    (planes == 1   ? merge_planes<1>
     : planes == 2 ? merge_planes<2>
     : planes == 4 ? merge_planes<4>
                   : merge_planes<8>)(in.data<uint8_t>(), values.nbytes() / planes,
                                      values.mutable_data<uint8_t>());
    for (int64_t i = 0; dtype == DType::boolean && i < count; ++i)
      values.mutable_data<uint8_t>()[i] = in.data<uint8_t>()[i] != 0 ? 1 : 0;
    return values;
  }

  Layout read_layout(int64_t rank, int64_t rows) {
    const uint8_t form = *take(1).data<uint8_t>();
    if (form > kEachRow) throw data_error("a column has the unknown layout {}", form);
    const int64_t count = form == kEachRow ? rows : 1;
    std::vector<Array> by_axis;
    for (int64_t axis = 0; axis < rank; ++axis) by_axis.push_back(numbers(DType::int64, count));
    std::vector<int64_t> dims(count * rank);
    for (int64_t i = 0; i < std::ssize(dims); ++i) {
      dims[i] = integers_of(by_axis[i % rank])[i / rank];
      if (dims[i] < 0) throw data_error("a dimension is negative");
    }
    if (form == kEachRow) return Layout::from_shapes(rows, rank, dims);
    return form == kUniform ? Layout::uniform(rows, Shape(dims))
                            : Layout::repeated(rows, Shape(dims));
  }

  Buffer rest_;
  int64_t left_;
};

/// Whether the dimensions are the spec's, wherever that knows them.
bool fills(Dims dims, const Shape& spec) {
  return std::ranges::equal(
      dims, spec, [](int64_t size, int64_t known) { return known == kUnknown || size == known; });
}

void check_row(const Column& column, const Spec& spec, int64_t row) {
  if (column.kind == Kind::sparse) {
    const Dims shape = column.dense_shape().integers(row);
    if (!fills(shape, *spec.shape))
      throw data_error("a dense shape is {}, not {}", to_string(shape), describe(*spec.shape));
    check_sparse_shapes(column.indices().layout.shape(row), column.stored().layout.shape(row),
                        spec.rank());
    return check_sparse_indices(column.indices().row_data<int64_t>(row),
                                column.stored().layout.count(row), shape);
  }
  int64_t inner_rows = column.stored().layout.dim(row, 0);
  for (int64_t level = spec.ragged_rank - 1; level >= 0; --level) {
    const Layout& layout = column.partition(level).layout;
    if (!column.is_uniform(level)) {
      check_row_splits(column.partition(level).integers(row), inner_rows, "row_splits");
    } else if (layout.dim(row, 2) != 0 ||
               checked_multiply(layout.dim(row, 0), layout.dim(row, 1)) != inner_rows) {
      throw data_error("uniform rows do not hold their values");
    }
    inner_rows = layout.dim(row, 0) - (column.is_uniform(level) ? 0 : 1);
  }
}

}  // namespace

void encode_column(const Column& column, std::string& out) {
  ColumnEncoder encoder;
  for (const DenseColumn& part : column.parts) encoder.add_part(part);
  encoder.compress(out);
}

std::vector<ColumnFrame> frames_in(std::string_view bytes) {
  constexpr uint64_t kBestRatio = 1 << 15;  // Four bytes stand for a zstd block of 128 KiB at most.
  std::vector<ColumnFrame> frames;
  while (!bytes.empty()) {
    const size_t stored = zstd_checked(ZSTD_findFrameCompressedSize(bytes.data(), bytes.size()));
    const uint64_t size = ZSTD_getFrameContentSize(bytes.data(), stored);
    if (size / kBestRatio > stored) throw data_error("a frame claims more bytes than it can hold");
    frames.push_back({bytes.substr(0, stored), static_cast<int64_t>(size)});
    bytes.remove_prefix(stored);
  }
  return frames;
}

Column decode_column(const ColumnFrame& frame, const Spec& spec, int64_t rows) {
  ColumnDecoder decoder(frame);
  const bool is_sparse = spec.kind == Kind::sparse;
  Column column(spec.kind,
                {decoder.part(spec.dtype, is_sparse ? 1 : spec.rank() - spec.ragged_rank, rows)});
  for (const int64_t rank : is_sparse ? Shape{2, 1} : Shape())
    column.parts.push_back(decoder.part(DType::int64, rank, rows));
  for (int64_t axis = 1; axis <= spec.ragged_rank; ++axis)
    column.parts.push_back(
        decoder.part(DType::int64, (*spec.shape)[axis] == kUnknown ? 1 : 3, rows));
  decoder.finish();
  for (int64_t row = 0; column.parts.size() > 1 && row < (column.is_repeated() ? 1 : rows); ++row)
    check_row(column, spec, row);
  if (!is_sparse && !fills(*column.spec().shape, *spec.shape))
    throw data_error("a column is {}, not {}", to_string(column.spec()), to_string(spec));
  return column;
}

}  // namespace feedmill
