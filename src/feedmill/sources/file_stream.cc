#include "feedmill/sources/file_stream.h"

#include <farmhash.h>

#include "feedmill/engine/piece_cursor.h"
#include "feedmill/io/paths.h"
#include "feedmill/io/striped_reader.h"
#include "feedmill/runtime/host_limits.h"

namespace feedmill {
namespace {

constexpr int64_t kRoomBytes = 1 << 20;

struct FilePlace {
  int64_t part = 0;  // The file.
  RecordPlace in_file = {};
  int64_t version = 0;  // A hash of a remote file's.
  int64_t has_failed = 0;
};

/// Some records of a file, the error that ends it, or a relay to its stripes.
struct FilePiece {
  FilePlace place;
  const std::string* path = nullptr;
  Records records = {};
  std::shared_ptr<const Decoder> decoder = {};
  std::exception_ptr error = {};
  int64_t room = kRoomBytes;
  bool is_interrupted = false;
  std::function<Poll<FilePiece>()> relay = {};

  int64_t rows() const { return error ? 1 : records.framed.size(); }
  /// Tiny files count too.
  int64_t nbytes() const { return 4096 + (error || relay ? 0 : records.framed.nbytes()); }
  Block make(const Pass& pass, int64_t first, int64_t count, int64_t position) const;
};

/// How much of the host each file may use.
struct Appetite {
  int64_t plain_room;
  int64_t inflated_room;
  std::shared_ptr<Executor> executor;  // Of the stripes, if there are to be any.
  WindowOptions stripes;
};

class FileReader {
 public:
  FileReader(std::shared_ptr<const Files> files, FilePlace from, Appetite appetite)
      : files_(std::move(files)), place_(from), appetite_(std::move(appetite)) {
    place_.has_failed = 0;
  }

  std::optional<FilePiece> next(const std::stop_token& stop) {
    if (place_.has_failed != 0) return std::nullopt;
    try {
      if (!file_) {
        open(stop);
        if (std::optional<FilePiece> relay = relay_to_stripes(stop)) return relay;
      }
      if (after_stripes_) file_->reader.go_to(*std::exchange(after_stripes_, nullptr));
      std::optional<Records> records = file_->next();
      return records ? std::optional(with_records(blank_piece(), std::move(*records)))
                     : std::nullopt;
    } catch (const Interruption& error) {
      return give_up(located(error), /*is_interrupted=*/true);
    } catch (const Error& error) {
      return give_up(located(error), /*is_interrupted=*/false);
    } catch (...) {
      return give_up(std::current_exception(), /*is_interrupted=*/true);
    }
  }

 private:
  void open(const std::stop_token& stop) {
    const std::string& path = files_->paths[place_.part];
    path_ = lasting_path(path);
    auto file = std::make_unique<OpenFile>(path, *files_->format, stop);
    const std::string& version = file->input.version;
    const auto hash = version.empty() ? 0 : static_cast<int64_t>(util::Fingerprint64(version) >> 2);
    if (place_.version != 0 && place_.version != hash)
      throw data_error("the file has changed since the state was saved");
    place_.version = hash;
    if (place_.in_file.offset > 0) file->reader.go_to(place_.in_file);
    file_ = std::move(file);
  }

  FilePiece blank_piece() const {
    return {
        .place = place_,
        .path = path_,
        .decoder = file_->start.decoder,
        .room = file_->input.compression.empty() ? appetite_.plain_room : appetite_.inflated_room};
  }

  static FilePiece with_records(FilePiece piece, Records records) {
    piece.place.in_file = records.first;
    piece.records = std::move(records);
    return piece;
  }

  std::optional<FilePiece> relay_to_stripes(const std::stop_token& stop) try {
    const FileStamp& stamp = file_->input.stamp;
    const RecordPlace& from = file_->reader.place();
    if (!appetite_.executor || !file_->is_plain(*files_->format) ||
        stamp.size - from.offset < 4 * StripedReader::kStripeBytes)
      return std::nullopt;
    std::unique_ptr<Cutter> cutter = file_->start.cutter->fresh();
    auto again = std::make_unique<LocalFile>(files_->paths[place_.part], stop);
    if (!cutter || again->stamp() != stamp) return std::nullopt;
    const auto stripes = std::make_shared<StripedReader>(std::move(again), std::move(cutter), from,
                                                         appetite_.executor, appetite_.stripes);
    after_stripes_ = std::make_shared<RecordPlace>(from);
    FilePiece piece = blank_piece();
    piece.relay = [stripes, piece, after = after_stripes_]() -> Poll<FilePiece> {
      Poll<Records> records = stripes->take();
      *after = stripes->place();
      return records ? Poll<FilePiece>(with_records(piece, std::move(*records))) : records.reason();
    };
    return piece;
  } catch (const std::exception&) {  // It is gone, or descriptors are short. One is enough.
    return std::nullopt;
  }

  std::exception_ptr located(const Error& error) const {
    return std::make_exception_ptr(
        files_->located(error, place_.part, file_ ? file_->reader.place() : place_.in_file));
  }

  FilePiece give_up(std::exception_ptr error, bool is_interrupted) {
    place_.has_failed = 1;
    if (file_) place_.in_file = file_->reader.place();
    file_.reset();
    return {.place = place_, .error = std::move(error), .is_interrupted = is_interrupted};
  }

  std::shared_ptr<const Files> files_;
  FilePlace place_;
  Appetite appetite_;
  const std::string* path_ = nullptr;
  std::unique_ptr<OpenFile> file_;
  std::shared_ptr<RecordPlace> after_stripes_;  // Their relay sets it.
};

Block framed_block(const FilePiece& piece, int64_t first, int64_t count) {
  const Records& records = piece.records;
  Block block{count, DenseColumn::scalars(records.framed.slice(first, count))};
  block.origins = Buffer::allocate(count, sizeof(Origin));
  const auto* starts = records.framed.data<int64_t>();
  const bool has_jumps = records.lines.jumps().size() > 1;
  const int64_t line_step = records.first.line > 0 ? 1 : 0;
  auto* out = block.origins.data<Origin>();
  for (int64_t i = first; i < first + count; ++i) {
    const int64_t record = records.first.record + i;
    *out++ = {piece.path, record, records.first.offset + starts[i] - starts[0],
              has_jumps ? records.lines.of(record) : records.first.line + i * line_step};
  }
  return block;
}

Block FilePiece::make(const Pass& pass, int64_t first, int64_t count, int64_t position) const {
  return error ? Block::failed(error)
               : decode_records(pass, framed_block(*this, first, count), position, *decoder);
}

}  // namespace

CursorPtr file_stream_cursor(const Pass& pass, const std::shared_ptr<const Files>& files) {
  const ExecutorOptions& options = pass.run->executor()->options();
  const int64_t count = std::ssize(files->paths);
  // A remote file mostly waits. A compressed one inflates on one core, so a host with many needs
  // room to work on the next ones too.
  const Width width = count > 0 && is_url(files->paths[0])
                          ? Width{24, 64}
                          : Width{std::clamp(options.cpus / 2, 2, 16)};
  const int64_t cpus =
      pass.run->is_nested() ? 1 : std::min<int64_t>(options.cpus, host_cpu_count());
  const auto room = [&](int64_t per_cpu) {
    return std::max(kRoomBytes, std::min(per_cpu * cpus, options.memory_limit / 2 / width.most));
  };
  const Appetite appetite{room(kRoomBytes / 2),
                          pass.run->is_nested() ? kRoomBytes : room(4 * kRoomBytes),
                          cpus > 1 ? pass.run->executor() : nullptr, pass.window_options()};
  return std::make_unique<PieceCursor<FilePiece>>(pass, count, width, [=](const FilePlace& from) {
    return std::make_shared<FileReader>(files, from, appetite);
  });
}

}  // namespace feedmill
