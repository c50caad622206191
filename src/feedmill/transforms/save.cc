#include "feedmill/transforms/save.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/serialization/block_file.h"

namespace feedmill {
namespace {

// A larger block compresses better, and a smaller one is quicker to decode for one of its rows.
constexpr int64_t kBlockBytes = 256 << 10;
constexpr int64_t kBytesForEachColumn = 16 << 10;
constexpr int64_t kBlockRows = 1 << 16;

/// Hands one block on, and encodes the rows that it completes a stored block with.
struct WriteTask : BlockTask {
  using BlockTask::BlockTask;

  int64_t run() override {
    for (std::vector<Block>& parts : to_encode) {
      for (Block& part : parts) part.columns = conformed(part.columns, spec);
      encoded.emplace_back(concatenate(std::move(parts)));
    }
    return block.nbytes();
  }

  ElementSpec spec;
  std::vector<std::vector<Block>> to_encode;
  std::vector<EncodedBlock> encoded;
  bool is_last = false;
};

/// The producer of WriteTasks.
class BlockCutter {
 public:
  BlockCutter(Dataset input, CursorPtr cursor)
      : input_(std::move(input)), cursor_(std::move(cursor)) {}

  Poll<std::shared_ptr<Task>> operator()(int64_t /*rows*/) {
    Poll<Chunk> chunk = cursor_ ? cursor_->next(kNoLimit) : NoValue::end;
    if (chunk.is_pending() || !cursor_) return chunk.reason();
    const auto task = std::make_shared<WriteTask>(chunk ? *chunk : Chunk{1});
    if (chunk) {
      task->block = chunk->make();
      task->block.exclusive = false;
      task->chunk.make = nullptr;
      has_failed_ |= !task->block.failures.empty();
      if (!has_failed_) add(task->block, *task);
    } else {
      cursor_.reset();
      if (!has_failed_ && rows_ > 0) cut(*task);
      task->is_last = !has_failed_;
    }
    const std::optional<ElementSpec> known = spec_ ? spec_ : input_.known_spec();
    if (has_known_ranks(known)) task->spec = *known;
    return {task};
  }

 private:
  void add(const Block& block, WriteTask& task) {
    if (!spec_) spec_ = storable_spec(settled_spec(input_, block.columns));
    const int64_t target =
        std::max(kBlockBytes, kBytesForEachColumn * std::ssize(block.columns.leaves()));
    const int64_t row_bytes = block.nbytes() / block.rows + 1;
    for (int64_t row = 0, count = 0; row < block.rows; row += count) {
      count = std::min(
          {block.rows - row, kBlockRows - rows_, divide_rounding_up(target - bytes_, row_bytes)});
      parts_.push_back(block.slice(row, count));
      parts_.back().origins = {};
      rows_ += count;
      bytes_ += count * row_bytes;
      if (bytes_ >= target || rows_ == kBlockRows) cut(task);
    }
  }

  void cut(WriteTask& task) {
    task.to_encode.push_back(std::exchange(parts_, {}));
    rows_ = bytes_ = 0;
  }

  Dataset input_;
  std::shared_ptr<Cursor> cursor_;
  std::optional<ElementSpec> spec_;
  std::vector<Block> parts_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  bool has_failed_ = false;
};

}  // namespace

ElementSpec storable_spec(const ElementSpec& spec) {
  for (const Spec& leaf : spec.leaves()) {
    if (leaf.dtype == DType::variant) throw type_error("variants and datasets cannot be stored");
  }
  return spec;
}

CursorPtr writing_cursor(const Pass& pass, const std::string& path,
                         std::function<std::string()> stamp) {
  const Dataset& input = pass.node->op.inputs[0];
  const Pass whole = pass.unbounded_from({});
  const auto writer = std::make_shared<BlockFileWriter>(path);
  const BlockCutter cutter(input,
                           read_ahead_cursor(whole, input.open(whole), pass.window_options(0)));
  return windowed_cursor(whole, 0, cutter, pass.window_options(1),
                         [=, stamp = std::move(stamp)](BlockTask& finished, int64_t) {
                           const auto& task = static_cast<WriteTask&>(finished);
                           for (const EncodedBlock& block : task.encoded) writer->append(block);
                           if (task.is_last) writer->publish(task.spec, stamp());
                           return task.chunk.start.anchor;
                         });
}

Dataset saving(const Dataset& dataset, const std::string& path) {
  if (dataset.count().at_hand() == kInfiniteCardinality) {
    throw argument_error("save: the dataset is infinite");
  }
  return Dataset({
      .name = "save",
      .inputs = {dataset},
      .spec = storable_spec,
      .open =
          [=](const Pass& pass) {
            return after(pass, writing_cursor(pass, path, [] { return ""; }), {},
                         /*stops_at_error=*/true);
          },
  });
}

void save(const Dataset& dataset, const std::string& path) {
  saving(dataset, path).iterator().next();
}

}  // namespace feedmill
