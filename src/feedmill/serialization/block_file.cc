#include "feedmill/serialization/block_file.h"

#include <farmhash.h>

#include <algorithm>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "feedmill/runtime/integers.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/serialization/column_codec.h"
#include "feedmill/serialization/envelope.h"

namespace feedmill {
namespace {

using protozero::pbf_reader;
using protozero::pbf_writer;
using wire::nested;
using wire::number;

constexpr Envelope kBlockEnvelope{"FMBF", 1, "the block file"};
constexpr int64_t kHeaderBytes = 5;
constexpr int64_t kMaxBlockRows = 1 << 20;

enum IndexField : uint8_t { kBlock = 1, kSpec, kStamp };
enum BlockField : uint8_t { kRows = 1, kBytes, kChecksum };
enum SpecField : uint8_t {
  kSpecForm = 1,
  kSpecKey,
  kChild,
  kSpecKind,
  kSpecDType,
  kSpecDimension,
  kRaggedRank
};

Error unknown_index_field() { return kBlockEnvelope.damaged("its index holds an unknown field"); }

std::string spec_message(const ElementSpec& spec) {
  std::string bytes;
  pbf_writer message(bytes);
  const Structure& structure = spec.structure();
  message.add_enum(kSpecForm, static_cast<int32_t>(structure.form()));
  if (structure.is_leaf()) {
    message.add_enum(kSpecKind, static_cast<int32_t>(spec.leaf().kind));
    message.add_string(kSpecDType, std::string(name_of(spec.leaf().dtype)));
    for (const int64_t size : *spec.leaf().shape) message.add_sint64(kSpecDimension, size);
    message.add_int64(kRaggedRank, spec.leaf().ragged_rank);
    return bytes;
  }
  for (const std::string& key : structure.keys()) message.add_bytes(kSpecKey, key);
  for (size_t i = 0; i < structure.size(); ++i)
    message.add_message(kChild, spec_message(spec.child(i)));
  return bytes;
}

bool is_valid(const Spec& spec) {
  const bool has_valid_levels = spec.kind == Kind::ragged
                                    ? spec.ragged_rank >= 0 && spec.ragged_rank < spec.rank()
                                    : spec.ragged_rank == 0;
  return has_valid_levels && spec.dtype != DType::variant &&
         std::ranges::all_of(*spec.shape, [](int64_t size) { return size >= kUnknown; });
}

ElementSpec read_spec(pbf_reader message, int depth) {
  check_limit(Limit::max_depth, depth, "the depth of tuples and dicts");
  uint64_t form = 0;
  uint64_t kind = 0;
  Spec leaf = Spec::dense(DType::float32, {});
  std::vector<std::string> keys;
  std::vector<ElementSpec> children;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case number(kSpecForm):
        form = message.get_uint64();
        break;
      case nested(kSpecKey):
        keys.push_back(message.get_bytes());
        break;
      case nested(kChild):
        children.push_back(read_spec(message.get_message(), depth + 1));
        break;
      case number(kSpecKind):
        kind = message.get_uint64();
        break;
      case nested(kSpecDType):
        leaf.dtype = dtype_named(message.get_string());
        break;
      case number(kSpecDimension):
        leaf.shape->push_back(message.get_sint64());
        check_limit(Limit::max_rank, leaf.rank(), "the rank");
        break;
      case number(kRaggedRank):
        leaf.ragged_rank = message.get_int64();
        break;
      default:
        throw unknown_index_field();
    }
  }
  const auto is = [&](Structure::Form known) { return form == static_cast<uint64_t>(known); };
  leaf.kind = static_cast<Kind>(kind);
  if (is(Structure::Form::leaf) && kind <= static_cast<uint64_t>(Kind::ragged) && is_valid(leaf))
    return leaf;
  if (is(Structure::Form::none)) return {};
  if (is(Structure::Form::tuple)) return ElementSpec::tuple(std::move(children));
  if (!is(Structure::Form::dict) || keys.size() != children.size())
    throw kBlockEnvelope.damaged("its spec is not valid");
  return ElementSpec::like(Structure::dict(keys, std::vector<Structure>(keys.size())),
                           std::move(children));
}

std::string header_of(const LocalFile& file, int64_t offset = 0) {
  std::string header(std::clamp<int64_t>(file.size() - offset, 0, kHeaderBytes), '\0');
  file.read_at(offset, header);
  return header;
}

}  // namespace

EncodedBlock::EncodedBlock(const Block& block) : rows(block.rows) {
  for (const Column& column : block.columns.leaves()) encode_column(column, bytes);
  checksum = util::Fingerprint64(bytes);
}

BlockFileWriter::BlockFileWriter(const std::string& path)
    : file_(path), index_(kBlockEnvelope.header()) {
  file_.write(kBlockEnvelope.header());
}

void BlockFileWriter::append(const EncodedBlock& block) {
  file_.write(block.bytes);
  pbf_writer index(index_);
  pbf_writer entry(index, kBlock);
  entry.add_int64(kRows, block.rows);
  entry.add_uint64(kBytes, block.bytes.size());
  entry.add_fixed64(kChecksum, block.checksum);
}

void BlockFileWriter::publish(const ElementSpec& spec, std::string_view stamp) {
  pbf_writer index(index_);
  index.add_message(kSpec, spec_message(spec));
  index.add_bytes(kStamp, std::string(stamp));
  const std::string sealed = Envelope::sealed(index_);
  const uint64_t size = sealed.size();
  file_.write(sealed);
  file_.write({reinterpret_cast<const char*>(&size), sizeof(size)});
  file_.publish();
}

BlockFile::BlockFile(const std::string& path) try : path_(path), file_(path, {}) {
  try {
    read_index();
  } catch (const protozero::exception& error) {
    throw kBlockEnvelope.damaged(error.what());
  }
} catch (Error& error) {
  error.add_context(path);
  error.set_path(path);
}

bool BlockFile::is_one(const std::string& path) {
  return with_context(
      path, [&] { return header_of(LocalFile(path, {})).starts_with(kBlockEnvelope.magic); });
}

void BlockFile::read_index() {
  if (!header_of(file_).starts_with(kBlockEnvelope.magic))
    throw data_error("it is not a block file");
  uint64_t size = 0;
  const int64_t end = file_.size() - static_cast<int64_t>(sizeof(size));
  if (end >= kHeaderBytes) file_.read_at(end, {reinterpret_cast<char*>(&size), sizeof(size)});
  if (end < kHeaderBytes || std::cmp_greater(size, end - kHeaderBytes) ||
      !header_of(file_, end - static_cast<int64_t>(size)).starts_with(kBlockEnvelope.magic))
    throw kBlockEnvelope.damaged("it is cut short");
  std::string sealed(size, '\0');
  file_.read_at(end - std::ssize(sealed), sealed);

  const std::string_view body = kBlockEnvelope.open(sealed);
  if (header_of(file_) != kBlockEnvelope.header())
    throw kBlockEnvelope.damaged("its two version numbers differ");
  fingerprint_ = util::Fingerprint64(sealed);
  blocks_ = {{0, kHeaderBytes, 0}};
  for (pbf_reader index(body.data(), body.size()); index.next();) {
    if (index.tag_and_type() == nested(kSpec)) {
      spec_ = read_spec(index.get_message(), 0);
    } else if (index.tag_and_type() == nested(kStamp)) {
      stamp_ = index.get_bytes();
    } else if (index.tag_and_type() == nested(kBlock)) {
      int64_t rows = 0;
      int64_t bytes = 0;
      for (pbf_reader entry = index.get_message(); entry.next();) {
        switch (entry.tag_and_type()) {
          case number(kRows):
            rows = entry.get_int64();
            break;
          case number(kBytes):
            bytes = entry.get_int64();
            break;
          case wire::fixed64(kChecksum):
            blocks_.back().checksum = entry.get_fixed64();
            break;
          default:
            throw unknown_index_field();
        }
      }
      if (rows < 1 || rows > kMaxBlockRows || bytes < 0)
        throw kBlockEnvelope.damaged("a block's size is not valid");
      blocks_.push_back(
          {blocks_.back().first_row + rows, checked_add(blocks_.back().offset, bytes), 0});
    } else {
      throw unknown_index_field();
    }
  }
  if (blocks_.back().offset != end - std::ssize(sealed))
    throw kBlockEnvelope.damaged("its blocks do not end where its index starts");
}

int64_t BlockFile::block_of(int64_t row) const {
  return std::ranges::upper_bound(blocks_, row, {}, &Entry::first_row) - blocks_.begin() - 1;
}

Columns BlockFile::decode(int64_t block, const std::optional<std::set<std::string>>& fields) const {
  const int64_t size = blocks_[block + 1].offset - blocks_[block].offset;
  const Buffer memory = Buffer::allocate(size);
  file_.read_at(blocks_[block].offset, {memory.data<char>(), static_cast<size_t>(size)});
  const std::string_view bytes(memory.data<char>(), size);
  if (util::Fingerprint64(bytes.data(), bytes.size()) != blocks_[block].checksum)
    throw data_error("its checksum does not match");
  const std::vector<ColumnFrame> frames = frames_in(bytes);
  int64_t content_size = 0;
  for (const ColumnFrame& frame : frames) content_size += frame.content_size;
  check_limit(Limit::max_decompressed_bytes, content_size, "its decompressed size");
  if (frames.size() != spec_.leaves().size())
    throw data_error("it has {} frames for {} columns", frames.size(), spec_.leaves().size());
  auto next = frames.begin();
  const auto read = [&](const ElementSpec& part, bool is_wanted) {
    return part.map([&](const Spec& spec) {
      const ColumnFrame& frame = *next++;
      return is_wanted ? decode_column(frame, spec, first_row(block + 1) - first_row(block))
                       : Column(Kind::dense, {});
    });
  };
  const Structure& structure = spec_.structure();
  if (!fields || structure.form() != Structure::Form::dict) return read(spec_, true);
  std::vector<Columns::Field> wanted;
  for (size_t i = 0; i < structure.size(); ++i) {
    const bool is_wanted = fields->contains(structure.keys()[i]);
    Columns columns = read(spec_.child(i), is_wanted);
    if (is_wanted) wanted.emplace_back(structure.keys()[i], std::move(columns));
  }
  return Columns::dict(std::move(wanted));
}

Block BlockFile::read(int64_t block, const std::optional<std::set<std::string>>& fields) const {
  const int64_t rows = first_row(block + 1) - first_row(block);
  try {
    return {rows, decode(block, fields)};
  } catch (const Error& cause) {
    Error error = data_error("a block of {} elements cannot be read: {}", rows, cause.what());
    error.set_origin({&path_, first_row(block), blocks_[block].offset});
    return Block::failed(std::make_exception_ptr(error), rows);
  }
}

}  // namespace feedmill
