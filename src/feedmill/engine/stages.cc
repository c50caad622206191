#include "feedmill/engine/stages.h"

#include <numeric>

#include "feedmill/engine/run.h"

namespace feedmill {
namespace {

class IndexedCursor : public Cursor {
 public:
  using Gather = std::function<Block(std::span<const Range>)>;

  IndexedCursor(const Pass& pass, int64_t size, Gather gather)
      : Cursor(pass),
        size_(pass.selection ? pass.selection->size : size),
        gather_(std::make_shared<Gather>(std::move(gather))) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    const int64_t begin = position();
    const int64_t rows = std::min(max_rows, size_ - begin);
    if (rows <= 0) return NoValue::end;
    return Chunk{rows, {}, [=, gather = gather_, selection = pass().selection] {
                   if (!selection) return (*gather)(std::array{Range{0, begin, rows}});
                   std::vector<int64_t> indices(rows);
                   std::iota(indices.begin(), indices.end(), begin);
                   selection->to_indices(indices);
                   std::vector<Range> ranges(rows);
                   for (int64_t i = 0; i < rows; ++i) ranges[i] = {0, indices[i], 1};
                   return (*gather)(ranges);
                 }};
  }

  int64_t size_;
  std::shared_ptr<const Gather> gather_;
};

class MappedCursor : public Cursor {
 public:
  MappedCursor(const Pass& pass, CursorPtr input, BlockFunction function)
      : Cursor(pass),
        input_(std::move(input)),
        function_(std::make_shared<BlockFunction>(std::move(function))) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    Poll<Chunk> chunk = input_->next(max_rows);
    if (chunk) {
      chunk->make = [function = function_, make = std::move(chunk->make), position = position()] {
        return (*function)(make(), position);
      };
    }
    return chunk;
  }

  CursorPtr input_;
  std::shared_ptr<const BlockFunction> function_;
};

class WindowedCursor : public Cursor {
 public:
  WindowedCursor(const Pass& pass, int64_t position, Producer producer, WindowOptions options,
                 Anchoring anchoring)
      : Cursor(pass, position),
        window_(pass.run->executor(), std::move(producer), std::move(options)),
        anchoring_(std::move(anchoring)) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    while (given_ == block_.rows) {
      auto task = window_.take<BlockTask>();
      if (!task) return task.reason();
      anchor_ = anchoring_(**task, position());
      block_ = std::move((*task)->block);
      given_ = 0;
    }
    const int64_t rows = std::min(max_rows, block_.rows - given_);
    Block part = rows == block_.rows ? std::move(block_) : block_.slice(given_, rows);
    given_ += rows;
    if (given_ == block_.rows) block_ = {.rows = given_};
    return Chunk::of(std::move(part), {.anchor = anchor_});
  }

  Window window_;
  Anchoring anchoring_;
  Block block_;
  int64_t given_ = 0;
  std::shared_ptr<const Anchor> anchor_;
};

}  // namespace

int64_t BlockTask::run() {
  block = std::exchange(chunk.make, nullptr)();
  block.detect_exclusive();
  return block.nbytes();
}

CursorPtr indexed_cursor(const Pass& pass, int64_t size,
                         std::function<Block(std::span<const Range>)> gather) {
  return std::make_unique<IndexedCursor>(pass, size, std::move(gather));
}

CursorPtr mapped_cursor(const Pass& pass, CursorPtr input, BlockFunction function) {
  return std::make_unique<MappedCursor>(pass, std::move(input), std::move(function));
}

CursorPtr windowed_cursor(const Pass& pass, int64_t position, Producer producer,
                          WindowOptions options, Anchoring anchoring) {
  return std::make_unique<WindowedCursor>(pass, position, std::move(producer), std::move(options),
                                          std::move(anchoring));
}

CursorPtr read_ahead_cursor(const Pass& pass, CursorPtr input, WindowOptions options) {
  return windowed_cursor(pass, pass.from.position,
                         tasks_from<BlockTask>(std::move(input), kNoLimit), std::move(options),
                         [](BlockTask& task, int64_t) { return task.chunk.start.anchor; });
}

CursorPtr reshaping_cursor(const Pass& pass, CursorPtr input, BlockFunction function) {
  CursorPtr mapped = mapped_cursor(pass.restarted_input(), std::move(input), std::move(function));
  return windowed_cursor(
      pass, pass.from.restart_position(), tasks_from<BlockTask>(std::move(mapped), kNoLimit),
      pass.window_options(), [](BlockTask& task, int64_t position) {
        return std::make_shared<Anchor>(Anchor{position, {}, {task.chunk.start}});
      });
}

}  // namespace feedmill
