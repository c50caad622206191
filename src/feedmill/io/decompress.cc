#include "feedmill/io/decompress.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "feedmill/io/zstd_calls.h"
#include "feedmill/runtime/buffer.h"
#include "feedmill/runtime/error.h"
#include "feedmill/runtime/limits.h"

namespace feedmill {
namespace {

constexpr int64_t kHeadBytes = 4096;
constexpr int64_t kInputBytes = 128 << 10;

class ZstdStream : public InputStream {
 public:
  explicit ZstdStream(StreamPtr compressed) : compressed_(std::move(compressed)) {
    // By default, zstd refuses what `zstd --long=31` writes.
    const ZSTD_bounds bounds = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax);
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           std::clamp(std::ilogb(get_limit(Limit::max_decompressed_bytes)),
                                      bounds.lowerBound, bounds.upperBound));
  }

  int64_t read(std::span<char> into) override {
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    while (out.pos == 0) {
      if (input_.pos == input_.size && !may_hold_output_) {
        input_ = {storage_.data(),
                  static_cast<size_t>(compressed_->read({storage_.data<char>(), kInputBytes})), 0};
        if (input_.size == 0 && inside_frame_) throw data_error("the zstd data is cut short");
        if (input_.size == 0) return 0;
      }
      const size_t expected = ZSTD_decompressStream(context_.get(), &out, &input_);
      if (ZSTD_getErrorCode(expected) == ZSTD_error_frameParameter_windowTooLarge)
        throw data_error(
            "the zstd data needs a larger window than zstd or the limit max_decompressed_bytes, "
            "which is {}, allows",
            get_limit(Limit::max_decompressed_bytes));
      inside_frame_ = zstd_checked(expected, "cannot decompress the zstd data") != 0;
      may_hold_output_ = inside_frame_ && out.pos == out.size;
    }
    return static_cast<int64_t>(out.pos);
  }

 private:
  StreamPtr compressed_;
  ZstdDecompressor context_ = zstd_decompressor();
  Buffer storage_ = Buffer::allocate(kInputBytes);
  ZSTD_inBuffer input_{};
  bool inside_frame_ = false;
  bool may_hold_output_ = false;
};

class InflatingStream : public InputStream {
 public:
  InflatingStream(StreamPtr compressed, bool is_gzip)
      : compressed_(std::move(compressed)), is_gzip_(is_gzip) {
    isal_inflate_init(&state_);
  }

  int64_t read(std::span<char> into) override {
    state_.next_out = reinterpret_cast<uint8_t*>(into.data());
    const auto room = static_cast<uint32_t>(std::min<size_t>(into.size(), 1 << 30));
    state_.avail_out = room;
    while (state_.avail_out == room) {
      if (status_ == ISAL_INCORRECT_CHECKSUM)
        throw data_error("the checksum of the {} data does not match", name());
      if (status_ != ISAL_DECOMP_OK) throw data_error("the {} data is damaged", name());
      if (!is_inside_ && !start_member()) return 0;
      if (state_.avail_in == 0 && !may_hold_output_ && !refill()) throw cut_short();
      status_ = isal_inflate(&state_);
      is_inside_ = state_.block_state != ISAL_BLOCK_FINISH;
      may_hold_output_ = state_.avail_out == 0;
    }
    return room - state_.avail_out;
  }

 private:
  std::string_view name() const { return is_gzip_ ? "gzip" : "zlib"; }
  Error cut_short() const { return data_error("the {} data is cut short", name()); }

  bool refill() {
    state_.next_in = storage_.data<uint8_t>();
    state_.avail_in = compressed_->read({storage_.data<char>(), kInputBytes});
    return state_.avail_in > 0;
  }

  bool start_member() {
    const bool is_first = !std::exchange(has_started_, true);
    // Tape blocks leave zeros at the end. ISA-L may have taken bytes after a zlib stream already.
    bool has_more = !is_gzip_ && state_.read_in_length >= 8 && state_.read_in != 0;
    while (!has_more && (state_.avail_in > 0 || refill())) {
      has_more = *state_.next_in != 0;
      if (!has_more) ++state_.next_in, --state_.avail_in;
    }
    if (!has_more) return false;
    if (!is_gzip_ && !is_first) throw data_error("other data follows the end of the zlib stream");
    isal_inflate_reset(&state_);
    state_.crc_flag = is_gzip_ ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB;
    if (is_gzip_) read_gzip_header();
    return true;
  }

  /// isal_inflate forgets the header's flags if it arrives in pieces.
  void read_gzip_header() {
    if (*state_.next_in != 0x1f) throw data_error("other data follows the end of the gzip stream");
    isal_gzip_header header;
    isal_gzip_header_init(&header);
    for (int status = 0; (status = isal_read_gzip_header(&state_, &header)) != ISAL_DECOMP_OK;) {
      if (status != ISAL_END_INPUT) throw data_error("a gzip header is damaged");
      if (!refill()) throw cut_short();
    }
  }

  StreamPtr compressed_;
  bool is_gzip_;
  Buffer storage_ = Buffer::allocate(kInputBytes);
  inflate_state state_;
  int status_ = ISAL_DECOMP_OK;
  bool has_started_ = false;
  bool is_inside_ = false;
  bool may_hold_output_ = false;
};

/// The format whose magic number the bytes start with.
std::string_view format_by_magic(std::string_view head) {
  if (head.size() < 4) return "";
  uint32_t magic = 0;
  std::memcpy(&magic, head.data(), sizeof(magic));
  const uint32_t method = magic & 0xff;
  const uint32_t flags = magic >> 8 & 0xff;
  if (head.starts_with("\x1f\x8b\x08")) return "gzip";
  if (magic == ZSTD_MAGICNUMBER ||
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
    return "zstd";
  if ((method & 0x8f) == 8 && (flags & 0x20) == 0 && (method * 256 + flags) % 31 == 0)
    return "zlib";
  if (head.starts_with("\xfd\x37\x7a\x58")) return "xz";
  if (head.starts_with("\x04\x22\x4d\x18")) return "lz4";
  if (head.starts_with("PK\x03\x04")) return "zip";
  return head.starts_with("BZh") ? "bzip2" : "";
}

}  // namespace

bool is_plain_binary(std::string_view head) {
  const std::string_view format = format_by_magic(head);
  if (format == "bzip2") return head.substr(4, 6) != "1AY&SY";
  if (format != "zlib") return false;
  // One pair of bytes in 2,000 is a zlib header, so only inflating tells.
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(head.data()));
  state->avail_in = head.size();
  std::vector<uint8_t> scratch(1 << 16);
  do {
    state->next_out = scratch.data();
    state->avail_out = scratch.size();
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK) return true;
  } while (state->avail_out == 0);
  return state->block_state != ISAL_BLOCK_FINISH && std::ssize(head) < kHeadBytes;
}

bool is_plain_text(std::string_view head) {
  const auto is_text = [](char c) { return c >= '\t' && c < 0x7f; };
  return std::ranges::all_of(head.substr(0, 2), is_text) && is_plain_binary(head);
}

std::string_view compression_of(PeekableStream& file, const IsPlain& is_plain) {
  const std::string_view format = format_by_magic(file.peek(4));
  if (format.empty() || is_plain(file.peek(kHeadBytes))) return "";
  if (format == "gzip" || format == "zlib" || format == "zstd") return format;
  throw data_error("the file is compressed with {}{}; only gzip, zlib and zstd can be read", format,
                   format == "zip" ? ", as Excel's workbooks are" : "");
}

StreamPtr decompressed(StreamPtr file, std::string_view compression) {
  if (compression.empty()) return file;
  if (compression == "zstd") return std::make_unique<ZstdStream>(std::move(file));
  return std::make_unique<InflatingStream>(std::move(file), compression == "gzip");
}

}  // namespace feedmill
