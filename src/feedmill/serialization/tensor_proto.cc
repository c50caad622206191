#include "feedmill/serialization/tensor_proto.h"

#include <algorithm>

#include "feedmill/runtime/integers.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/runtime/parallel.h"
#include "feedmill/serialization/wire.h"

namespace feedmill {
namespace {

using protozero::pbf_wire_type;
using wire::nested;
using wire::put_field;
using wire::varint_size;
using wire::view_of;

constexpr uint32_t kDTypeField = 1;
constexpr uint32_t kShapeField = 2;
constexpr uint32_t kContentField = 4;
constexpr uint32_t kDimField = 2;          // In TensorShapeProto.
constexpr uint32_t kUnknownRankField = 3;  // In TensorShapeProto.
constexpr uint32_t kSizeField = 1;         // In TensorShapeProto.Dim.

/// A dtype's number in TensorFlow's DataType, and the field that holds its values one by one.
struct WireDType {
  uint8_t number;
  uint8_t field;
  pbf_wire_type encoding = pbf_wire_type::varint;
};

constexpr std::array<WireDType, kDTypeCount> kWireDTypes = {{
    {10, 11},                                   // bool
    {6, 7},                                     // int8
    {5, 7},                                     // int16
    {3, 7},                                     // int32
    {9, 10},                                    // int64
    {4, 7},                                     // uint8
    {17, 7},                                    // uint16
    {22, 16},                                   // uint32
    {23, 17},                                   // uint64
    {19, 13},                                   // float16
    {14, 13},                                   // bfloat16
    {1, 5, pbf_wire_type::fixed32},             // float32
    {2, 6, pbf_wire_type::fixed64},             // float64
    {8, 9, pbf_wire_type::fixed32},             // complex64
    {18, 12, pbf_wire_type::fixed64},           // complex128
    {7, 8, pbf_wire_type::length_delimited},    // string
    {21, 15, pbf_wire_type::length_delimited},  // variant
}};

const WireDType& wire_dtype(DType dtype) { return kWireDTypes[std::to_underlying(dtype)]; }

/// The size of a Dim message. A size of 0 is the default, and is left out.
int64_t dim_bytes(int64_t size) { return size == 0 ? 0 : 1 + varint_size(size); }

/// One core does not reach the speed of memory.
void copy_on_all_cores(std::string_view bytes, char* out) {
  parallel_for(std::ssize(bytes), std::ssize(bytes) / 4,
               [=](int64_t begin, int64_t end) { bytes.copy(out + begin, end - begin, begin); });
}

struct Header {
  uint64_t dtype_number = 0;
  Shape shape;
  std::string_view content;
};

void read_shape(protozero::pbf_reader message, Shape& shape) {
  while (message.next()) {
    if (message.tag_and_type() == nested(kDimField)) {
      int64_t size = 0;
      for (auto dim = message.get_message(); dim.next(kSizeField, pbf_wire_type::varint);) {
        size = dim.get_int64();
      }
      shape.push_back(size);
      check_limit(Limit::max_rank, shape.rank(), "the rank");
    } else if (message.tag_and_type() == wire::number(kUnknownRankField)) {
      if (message.get_uint64() != 0) throw data_error("the TensorProto has an unknown rank");
    } else {
      message.skip();
    }
  }
}

Header read_header(std::string_view proto) {
  Header header;
  for (protozero::pbf_reader message(proto.data(), proto.size()); message.next();) {
    switch (message.tag_and_type()) {
      case wire::number(kDTypeField):
        header.dtype_number = message.get_uint64();
        break;
      case nested(kShapeField):
        read_shape(message.get_message(), header.shape);
        break;
      case nested(kContentField):
        header.content = view_of(message);
        break;
      default:
        message.skip();
    }
  }
  return header;
}

void check_dtype(uint64_t number, DType expected) {
  if (number == wire_dtype(expected).number) return;
  const auto* found =
      std::find_if(kWireDTypes.begin(), kWireDTypes.end(),
                   [&](const WireDType& stored) { return stored.number == number; });
  if (found == kWireDTypes.end()) {
    throw data_error("the bytes are not a TensorProto of {}: their dtype is number {}",
                     name_of(expected), number);
  }
  throw data_error("the TensorProto holds {}, not {}",
                   name_of(static_cast<DType>(found - kWireDTypes.begin())), name_of(expected));
}

/// Strings are stored as all their lengths, and then all their bytes.
void read_string_content(std::string_view content, int64_t count, ArrayBuilder& values) {
  const char* const end = content.data() + content.size();
  const char* text = content.data();
  for (int64_t i = 0; i < count; ++i) protozero::skip_varint(&text, end);
  const char* lengths = content.data();
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t length = protozero::decode_varint(&lengths, end);
    if (std::cmp_greater(length, end - text)) throw protozero::end_of_buffer_exception();
    values.append_string({std::exchange(text, text + length), length});
  }
  if (text != end) throw data_error("the TensorProto has {} bytes after its strings", end - text);
}

void read_content(const Header& header, int64_t count, ArrayBuilder& values) {
  if (values.dtype() == DType::string) return read_string_content(header.content, count, values);
  const int64_t bytes = checked_multiply(count, item_size(values.dtype()));
  if (std::ssize(header.content) != bytes) {
    throw data_error("the TensorProto has {} bytes of content, but {}{} takes {}",
                     header.content.size(), name_of(values.dtype()), to_string(header.shape),
                     bytes);
  }
  char* out = values.extend<char>(count);
  copy_on_all_cores(header.content, out);
  if (values.dtype() == DType::boolean) {
    std::transform(out, out + bytes, out, [](char byte) { return byte != 0; });
  }
}

/// The values in a typed field such as `float_val`, packed or not.
Array read_listed_values(std::string_view proto, DType dtype) {
  const WireDType& stored = wire_dtype(dtype);
  ArrayBuilder strings(DType::string);
  std::string bytes;
  const auto append = [&](uint64_t bits, int64_t size) {
    if (dtype == DType::boolean) bits = bits != 0 ? 1 : 0;
    bytes.append(reinterpret_cast<const char*>(&bits), size);
  };
  for (protozero::pbf_reader message(proto.data(), proto.size()); message.next(stored.field);) {
    const bool packed = message.wire_type() == pbf_wire_type::length_delimited;
    if (!packed && message.wire_type() != stored.encoding) {
      throw data_error("field {} of the TensorProto has the wrong wire type", stored.field);
    }
    if (dtype == DType::string) {
      strings.append_string(view_of(message));
    } else if (packed && stored.encoding == pbf_wire_type::varint) {
      for (const uint64_t bits : message.get_packed_uint64()) append(bits, item_size(dtype));
    } else if (packed) {
      const std::string_view run = view_of(message);
      if (run.size() % (stored.encoding == pbf_wire_type::fixed32 ? 4 : 8) != 0)
        throw protozero::end_of_buffer_exception();
      bytes += run;
    } else if (stored.encoding == pbf_wire_type::varint) {
      append(message.get_uint64(), item_size(dtype));
    } else {
      stored.encoding == pbf_wire_type::fixed32 ? append(message.get_fixed32(), 4)
                                                : append(message.get_fixed64(), 8);
    }
  }
  if (dtype == DType::string) return strings.finish();
  if (std::ssize(bytes) % item_size(dtype) != 0) throw protozero::end_of_buffer_exception();
  Array values = Array::allocate(dtype, std::ssize(bytes) / item_size(dtype));
  bytes.copy(values.mutable_data<char>(), bytes.size());
  return values;
}

void read_listed(std::string_view proto, const Shape& shape, ArrayBuilder& values) {
  const int64_t count = element_count(shape);
  const Array listed = read_listed_values(proto, values.dtype());
  const int64_t implied = count - listed.size();
  // The format would fill a proto without values with zeros, but no writer of sparse tensors makes
  // one, and it is what a proto looks like that was cut off after its shape.
  if (implied < 0 || listed.size() == 0) {
    throw data_error("the TensorProto has {} values for the shape {}; is it cut short?",
                     listed.size(), to_string(shape));
  }
  const bool strings = values.dtype() == DType::string;
  const int64_t weight = strings ? 1 + std::ssize(listed.string_at(listed.size() - 1)) / 8 : 1;
  if (implied > kMaxImpliedValues / weight) {
    throw data_error("the TensorProto leaves out {} values of the shape {}, and the limit is {}",
                     implied, to_string(shape), kMaxImpliedValues / weight);
  }
  values.append(listed);
  values.append_copies(listed, listed.size() - 1, implied);
}

}  // namespace

void write_tensor_proto(const DenseColumn& column, int64_t row, ArrayBuilder& strings,
                        StringEncoding encoding) {
  const Layout& layout = column.layout;
  const Array& values = column.values;
  const int64_t begin = layout.begin(row);
  const int64_t end = begin + layout.count(row);
  int64_t shape_bytes = 0;
  for (int64_t axis = 0; axis < layout.rank(); ++axis) {
    shape_bytes += 2 + dim_bytes(layout.dim(row, axis));
  }
  const bool has_lengths = values.dtype() == DType::string;
  std::string_view payload;
  int64_t content_bytes = 0;
  if (has_lengths) {
    const auto* offsets = values.data<int64_t>();
    payload = {values.characters() + offsets[begin], values.characters() + offsets[end]};
    for (int64_t i = begin; i < end; ++i) content_bytes += varint_size(offsets[i + 1] - offsets[i]);
  } else {
    const int64_t size = item_size(values.dtype());
    payload = {values.data<char>() + begin * size, values.data<char>() + end * size};
  }
  content_bytes += std::ssize(payload);
  if (content_bytes >> 32 != 0)  // protozero would read only the low bits of its length.
    throw data_error("the tensor takes {} bytes, and a TensorProto holds less than 4 GiB",
                     content_bytes);

  const bool lists = has_lengths && encoding == StringEncoding::listed;
  const int64_t content_field = lists                ? end - begin
                                : content_bytes == 0 ? 0
                                                     : 1 + varint_size(content_bytes);
  char* out = strings.extend_string(3 + varint_size(shape_bytes) + shape_bytes + content_field +
                                    content_bytes);
  out = put_field(out, wire::number(kDTypeField), wire_dtype(values.dtype()).number);
  out = put_field(out, nested(kShapeField), shape_bytes);
  for (int64_t axis = 0; axis < layout.rank(); ++axis) {
    const int64_t size = layout.dim(row, axis);
    out = put_field(out, nested(kDimField), dim_bytes(size));
    if (size != 0) out = put_field(out, wire::number(kSizeField), size);
  }
  for (int64_t i = begin; lists && i < end; ++i)
    out = wire::put_bytes(out, wire_dtype(DType::string).field, values.string_at(i));
  if (lists || content_bytes == 0) return;
  out = put_field(out, nested(kContentField), content_bytes);
  for (int64_t i = begin; has_lengths && i < end; ++i) {
    out = wire::put_varint(out, std::ssize(values.string_at(i)));
  }
  payload.copy(out, payload.size());
}

Shape read_tensor_proto(std::string_view proto, ArrayBuilder& values) {
  try {
    Header header = read_header(proto);
    check_dtype(header.dtype_number, values.dtype());
    const int64_t count = element_count(header.shape);
    if (!header.content.empty()) {
      read_content(header, count, values);
    } else if (count > 0) {
      read_listed(proto, header.shape, values);
    }
    return std::move(header.shape);
  } catch (const protozero::end_of_buffer_exception&) {
    throw data_error("the TensorProto of {} bytes is cut short", proto.size());
  } catch (const protozero::exception& error) {
    throw data_error("the bytes {} are not a TensorProto: {}", quote(proto, 16), error.what());
  }
}

std::string to_tensor_proto(const Tensor& tensor) {
  ArrayBuilder proto(DType::string);
  write_tensor_proto(DenseColumn::repeated(tensor, 1), 0, proto);
  return std::string(proto.finish().string_at(0));
}

Tensor from_tensor_proto(std::string_view proto, DType dtype) {
  ArrayBuilder values(dtype);
  const Shape shape = read_tensor_proto(proto, values);
  return {values.finish(), shape};
}

}  // namespace feedmill
