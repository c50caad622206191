#include "feedmill/engine/stages.h"

#include <numeric>

#include "feedmill/engine/node.h"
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
                   std::ranges::iota(indices, begin);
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
    while (held_.is_empty()) {
      auto task = window_.take<BlockTask>();
      if (!task) return task.reason();
      anchor_ = anchoring_(**task, position());
      held_ = HeldBlock(std::move((*task)->block));
    }
    return Chunk::of(held_.take(max_rows), {.anchor = anchor_});
  }

  Window window_;
  Anchoring anchoring_;
  HeldBlock held_;
  std::shared_ptr<const Anchor> anchor_;
};

class AfterCursor : public Cursor {
 public:
  AfterCursor(const Pass& pass, CursorPtr first, std::function<CursorPtr()> then,
              bool stops_at_error)
      : Cursor(pass),
        first_(std::move(first)),
        open_second_(std::move(then)),
        stops_at_error_(stops_at_error) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    while (first_) {
      Poll<Chunk> chunk = first_->next(kNoLimit);
      if (chunk.is_pending()) return NoValue::pending;
      const Block block = chunk ? chunk->make() : Block();
      if (stops_at_error_ && !block.failures.empty()) {
        first_.reset();
        return Chunk::of(Block::failed(block.failures[0].error));
      }
      if (chunk) continue;
      first_.reset();
      if (open_second_) second_ = open_second_();
    }
    return second_ ? second_->next(max_rows) : NoValue::end;
  }

  CursorPtr first_;
  std::function<CursorPtr()> open_second_;
  bool stops_at_error_;
  CursorPtr second_;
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

BlockFunction on_good_rows(Pass pass, GoodRowsFunction function) {
  return [pass = std::move(pass), function = std::move(function)](const Block& block,
                                                                  int64_t position) {
    return apply_to_good_rows(pass, block, position, 1, function);
  };
}

CursorPtr good_rows_of_input(const Pass& pass, GoodRowsFunction function) {
  const Pass input = pass.restarted_input();
  return mapped_cursor(input, pass.node->op.inputs[0].open(input),
                       on_good_rows(pass, std::move(function)));
}

Operator row_by_row(std::string name, std::string arguments, const Dataset& input,
                    const RowsFunction& function) {
  return {.name = std::move(name),
          .arguments = std::move(arguments),
          .inputs = {input},
          .cardinality = input.count(),
          .indexable = input.may_be_indexable(),
          .open =
              [=](const Pass& pass) {
                return mapped_cursor(pass, input.open(pass),
                                     on_good_rows(pass, std::bind_front(function, pass)));
              },
          .fuses = true,
          .passes_share = true};
}

CursorPtr after(const Pass& pass, CursorPtr first, std::function<CursorPtr()> then,
                bool stops_at_error) {
  return std::make_unique<AfterCursor>(pass, std::move(first), std::move(then), stops_at_error);
}

}  // namespace feedmill
