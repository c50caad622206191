#include "feedmill/sources/text_line_dataset.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/stages.h"
#include "feedmill/io/paths.h"
#include "feedmill/io/read_ahead.h"
#include "feedmill/ops/checks.h"

namespace feedmill {
namespace {

constexpr std::string_view kName = "TextLineDataset";

using Paths = std::shared_ptr<const std::vector<std::string>>;

/// The start of a line.
struct Place {
  int64_t file = 0;
  int64_t offset = 0;
  int64_t record = 0;
};

/// Some lines of a file, or the error that ends it.
struct Piece {
  int64_t file;
  Text text;
  std::optional<Error> error = {};

  int64_t nbytes() const { return text.size + 1024; }  // So that tiny files count too.
};

/// Reads the files one after the other, on the I/O threads.
class FileChain {
 public:
  FileChain(Paths paths, Place start, int64_t max_line_bytes)
      : paths_(std::move(paths)), place_(start), max_line_bytes_(max_line_bytes) {}

  std::optional<Piece> next(const std::stop_token& stop) {
    for (; place_.file < std::ssize(*paths_) && !stop.stop_requested(); start_next_file()) {
      try {
        if (!reader_) {
          reader_.emplace(open_input((*paths_)[place_.file], stop), place_.offset, max_line_bytes_);
        }
        if (auto text = reader_->next()) return Piece{place_.file, std::move(*text)};
      } catch (const Error& error) {
        return give_up(error);
      } catch (const std::bad_alloc&) {
        return give_up(data_error("there is not enough memory for the line"));
      }
    }
    return std::nullopt;
  }

 private:
  Piece give_up(const Error& error) {
    Piece piece{
        place_.file, {.bytes = {}, .offset = reader_ ? reader_->offset() : place_.offset}, error};
    start_next_file();
    return piece;
  }

  void start_next_file() {
    reader_.reset();
    place_ = {place_.file + 1};
  }

  Paths paths_;
  Place place_;
  int64_t max_line_bytes_;
  std::optional<LineReader> reader_;
};

/// Splits a piece into lines. Their record numbers wait until the pieces before are counted.
struct SplitTask : BlockTask {
  SplitTask(Piece piece, const std::string* path)
      : BlockTask({.rows = 1}), piece(std::move(piece)), path(path) {}

  int64_t run() override {
    if (piece.error) return 0;
    std::vector<int64_t> starts;
    Array lines = piece.text.split(starts);
    piece.text.bytes = {};
    block = {lines.size(), DenseColumn::scalars(std::move(lines))};
    block.origins = Buffer::allocate(block.rows, sizeof(Origin));
    for (int64_t row = 0; row < block.rows; ++row)
      block.origins.data<Origin>()[row] = {path, row, starts[row]};
    return block.nbytes();
  }

  void number_from(int64_t record) {
    if (piece.error) {
      piece.error->add_context(kName);
      piece.error->set_origin({path, record, piece.text.offset});
      block = Block::failed(std::make_exception_ptr(*piece.error));
      return;
    }
    for (Origin& origin : std::span(block.origins.data<Origin>(), block.rows))
      origin.record += record;
  }

  Piece piece;
  const std::string* path;
};

CursorPtr open_lines(const Pass& pass, const Paths& paths, int64_t max_line_bytes) {
  const auto start = pass.from.fields<Place>();
  const auto files = std::make_shared<FileChain>(paths, start, max_line_bytes);
  const auto pieces = std::make_shared<ReadAhead<Piece>>(
      pass.run->executor(), [files, meter = pass.meter()](const std::stop_token& stop) {
        const Meter::Scope charged(meter.get(), /*may_block=*/true);
        return files->next(stop);
      });
  const auto producer = [=](int64_t /*rows*/) -> Poll<std::shared_ptr<Task>> {
    Poll<Piece> piece = pieces->take();
    if (!piece) return piece.reason();
    const std::string* path = lasting_path((*paths)[piece->file]);
    return {std::make_shared<SplitTask>(std::move(*piece), path)};
  };
  const auto anchoring = [next = start](BlockTask& finished, int64_t position) mutable {
    auto& task = static_cast<SplitTask&>(finished);
    const int64_t file = task.piece.file;
    const Place place{file, task.piece.text.offset, file == next.file ? next.record : 0};
    task.number_from(place.record);
    next = {.file = file, .record = place.record + task.block.rows};
    return make_anchor(position, place);
  };
  return windowed_cursor(pass, pass.from.restart_position(), producer, pass.window_options(),
                         anchoring);
}

}  // namespace

Dataset TextLineDataset(const std::vector<std::string>& filenames, const TextLineOptions& options) {
  const Paths paths = with_context(kName, [&] {
    expect_at_least(options.max_line_bytes, 1, "max_line_bytes");
    return std::make_shared<std::vector<std::string>>(expand_paths(filenames));
  });
  return Dataset({
      .name = std::string(kName),
      .arguments = describe_files(*paths),
      .spec = [](const ElementSpec&) { return Spec::dense(DType::string, {}); },
      .open = [=](const Pass& pass) { return open_lines(pass, paths, options.max_line_bytes); },
      .streams = true,
      .content = [=] { return stamp_files(*paths); },
      .files = *paths,
  });
}

}  // namespace feedmill
