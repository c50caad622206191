#include "feedmill/io/compressed_file.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <memory>

#include "feedmill/io/zstd_calls.h"
#include "feedmill/runtime/buffer.h"
#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

using namespace std::string_view_literals;

/// Deflate blocks that refer to nothing before them, end on a byte, and are not the last.
std::string deflated(std::string& plain) {
  const auto stream = std::make_unique<isal_zstream>();
  const Buffer scratch = Buffer::allocate(ISAL_DEF_LVL2_DEFAULT);
  isal_deflate_init(stream.get());
  stream->level = 2;
  stream->level_buf = scratch.data<uint8_t>();
  stream->level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  stream->flush = FULL_FLUSH;
  stream->next_in = reinterpret_cast<uint8_t*>(plain.data());
  stream->avail_in = plain.size();
  std::string out;
  do {
    const size_t used = stream->total_out;
    out.resize(used + plain.size() / 2 + 1024);
    stream->next_out = reinterpret_cast<uint8_t*>(out.data() + used);
    stream->avail_out = out.size() - used;
    if (isal_deflate(stream.get()) != COMP_OK) throw data_error("cannot compress the data");
  } while (stream->avail_in > 0 || stream->internal_state.state != ZSTATE_NEW_HDR);
  out.resize(stream->total_out);
  return out;
}

std::string zstd_frame(std::string_view plain) {
  const ZstdCompressor context = zstd_compressor();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string out(ZSTD_compressBound(plain.size()), '\0');
  const size_t size =
      ZSTD_compress2(context.get(), out.data(), out.size(), plain.data(), plain.size());
  out.resize(zstd_checked(size, "cannot compress the data"));
  return out;
}

std::string_view bytes_of(const uint32_t& word) {
  return {reinterpret_cast<const char*>(&word), sizeof(word)};
}

}  // namespace

Compression compression_named(std::string_view name) {
  constexpr std::array kNames = {""sv, "gzip"sv, "zlib"sv, "zstd"sv};
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (std::ranges::equal(name, kNames[i], {}, [](unsigned char c) { return std::tolower(c); }))
      return static_cast<Compression>(i);
  }
  throw argument_error("compression must be GZIP, ZLIB, ZSTD or empty, not {}", quote(name));
}

Stretch::Stretch(std::string given, Compression compression) : plain(std::move(given)) {
  if (plain.empty() || compression == Compression::none) return;
  if (plain.size() >> 31 != 0)
    throw data_error("{} bytes are too many to compress at once", plain.size());
  compressed = compression == Compression::zstd ? zstd_frame(plain) : deflated(plain);
}

CompressedFile::CompressedFile(std::string path, Compression compression)
    : file_(std::move(path)),
      compression_(compression),
      checksum_(compression == Compression::zlib ? 1 : 0) {
  if (compression == Compression::gzip) file_.write("\x1f\x8b\x08\0\0\0\0\0\0\xff"sv);
  if (compression == Compression::zlib) file_.write("\x78\x9c");
}

void CompressedFile::append(const Stretch& stretch) {
  const auto* plain = reinterpret_cast<const uint8_t*>(stretch.plain.data());
  if (compression_ == Compression::gzip)
    checksum_ = crc32_gzip_refl(checksum_, plain, stretch.plain.size());
  if (compression_ == Compression::zlib)
    checksum_ = isal_adler32(checksum_, plain, stretch.plain.size());
  size_ += stretch.plain.size();
  file_.write(compression_ == Compression::none ? stretch.plain : stretch.compressed);
}

NewFile& CompressedFile::finish() {
  constexpr std::string_view kLastBlock = "\x03\0"sv;
  if (compression_ == Compression::gzip)
    file_.write(fmt::format("{}{}{}", kLastBlock, bytes_of(checksum_), bytes_of(size_)));
  if (compression_ == Compression::zlib)
    file_.write(fmt::format("{}{}", kLastBlock, bytes_of(std::byteswap(checksum_))));
  if (compression_ == Compression::zstd && size_ == 0) file_.write(zstd_frame(""));
  return file_;
}

}  // namespace feedmill
