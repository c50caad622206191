#pragma once

#include <zstd.h>
#include <zstd_errors.h>

#include <memory>
#include <new>

#include "feedmill/runtime/error.h"

// zstd's contexts and errors in the forms of C++. A lack of memory is never blamed on the data.

namespace feedmill {

using ZstdCompressor = std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)>;
using ZstdDecompressor = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;

inline ZstdCompressor zstd_compressor() {
  ZSTD_CCtx* const context = ZSTD_createCCtx();
  return {context != nullptr ? context : throw std::bad_alloc(), ZSTD_freeCCtx};
}

inline ZstdDecompressor zstd_decompressor() {
  ZSTD_DCtx* const context = ZSTD_createDCtx();
  return {context != nullptr ? context : throw std::bad_alloc(), ZSTD_freeDCtx};
}

/// What a call gave. If that is an error, it is thrown with `failure` in front.
inline size_t zstd_checked(size_t result, std::string_view failure = "zstd") {
  if (ZSTD_isError(result) == 0) return result;
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  throw data_error("{}: {}", failure, ZSTD_getErrorName(result));
}

}  // namespace feedmill
