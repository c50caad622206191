#include "feedmill/io/open_input.h"

#include "feedmill/io/remote_stream.h"
#include "feedmill/io/transcode.h"

namespace feedmill {

namespace {

/// One read of a compressed file can keep its decompressor busy for seconds.
class StoppableStream : public InputStream {
 public:
  StoppableStream(StreamPtr inner, std::stop_token stop)
      : inner_(std::move(inner)), stop_(std::move(stop)) {}

  int64_t read(std::span<char> into) override {
    if (stop_.stop_requested()) throw cancelled_read();
    return inner_->read(into);
  }

 private:
  StreamPtr inner_;
  std::stop_token stop_;
};

}  // namespace

Input open_stored(const std::string& path, const FileSystemPtr& file_system,
                  const std::stop_token& stop) {
  if (is_url(path)) {
    RemoteFile file{file_system_for(path, file_system), path};
    StreamPtr stream = open_remote(file, 0, kNoLimit, stop);
    return {.content = std::move(stream), .version = fmt::format("{} {}", file.size, file.version)};
  }
  if (path.contains('\0')) throw argument_error("the path holds a zero byte");
  auto file = std::make_unique<LocalFile>(path, stop);
  const FileStamp stamp = file->stamp();
  return {.content = std::move(file), .stamp = stamp};
}

Input open_input(const std::string& path, const InputOptions& options,
                 const std::stop_token& stop) {
  Input input = open_stored(path, options.file_system, stop);
  auto stored = std::make_unique<PeekableStream>(std::move(input.content));
  input.compression = compression_of(*stored, options.is_plain);
  input.content = transcoded(decompressed(std::move(stored), input.compression), options.encoding);
  if (!input.compression.empty())
    input.content = std::make_unique<StoppableStream>(std::move(input.content), stop);
  return input;
}

}  // namespace feedmill
