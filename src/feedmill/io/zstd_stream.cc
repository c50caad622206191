#include "feedmill/io/zstd_stream.h"

#include <zstd.h>

#include <cstring>
#include <vector>

#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

class ZstdStream : public InputStream {
 public:
  explicit ZstdStream(std::unique_ptr<InputStream> compressed)
      : compressed_(std::move(compressed)) {
    if (!context_) throw std::bad_alloc();
  }

  int64_t read(std::span<char> into) override {
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    while (out.pos == 0) {
      if (input_.pos == input_.size && !may_hold_output_) {
        input_ = {storage_.data(), static_cast<size_t>(compressed_->read(storage_)), 0};
        if (input_.size == 0 && inside_frame_) throw data_error("the zstd data is cut short");
        if (input_.size == 0) return 0;
      }
      const size_t expected = ZSTD_decompressStream(context_.get(), &out, &input_);
      if (ZSTD_isError(expected) != 0) {
        throw data_error("cannot decompress the zstd data: {}", ZSTD_getErrorName(expected));
      }
      inside_frame_ = expected != 0;
      may_hold_output_ = inside_frame_ && out.pos == out.size;
    }
    return static_cast<int64_t>(out.pos);
  }

 private:
  std::unique_ptr<InputStream> compressed_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::vector<char> storage_ = std::vector<char>(ZSTD_DStreamInSize());
  ZSTD_inBuffer input_{};
  bool inside_frame_ = false;
  bool may_hold_output_ = false;
};

}  // namespace

bool starts_like_zstd(std::string_view head) {
  uint32_t magic = 0;
  if (head.size() < sizeof(magic)) return false;
  std::memcpy(&magic, head.data(), sizeof(magic));
  return magic == ZSTD_MAGICNUMBER ||
         (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

std::unique_ptr<InputStream> decompress_zstd(std::unique_ptr<InputStream> compressed) {
  return std::make_unique<ZstdStream>(std::move(compressed));
}

}  // namespace feedmill
