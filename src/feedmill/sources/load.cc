#include "feedmill/sources/load.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "feedmill/engine/run.h"
#include "feedmill/engine/stages.h"
#include "feedmill/serialization/block_file.h"

namespace feedmill {
namespace {

/// Reads rows in any order. It keeps the blocks that it decodes, within half the memory limit.
class RandomReader {
 public:
  RandomReader(const Pass& pass, std::shared_ptr<const BlockFile> file)
      : file_(std::move(file)),
        fields_(pass.wanted_fields()),
        room_(pass.run->executor()->options().memory_limit / 2),
        kept_(file_->block_count()) {}

  Block gather(std::span<const Range> rows) {
    std::vector<std::shared_ptr<const Block>> held;
    std::vector<const Block*> sources;
    boost::unordered_flat_map<int64_t, int64_t> source_of_block;
    std::vector<Range> ranges;
    for (const Range& row : rows) {
      const int64_t block = file_->block_of(row.begin);
      const auto [place, is_new] = source_of_block.emplace(block, std::ssize(sources));
      if (is_new) sources.push_back(held.emplace_back(decoded(block)).get());
      ranges.push_back({place->second, row.begin - file_->first_row(block), 1});
    }
    return join(sources, ranges);
  }

 private:
  std::shared_ptr<const Block> decoded(int64_t number) {
    std::unique_lock lock(mutex_);
    if (kept_[number]) return kept_[number];
    lock.unlock();
    auto block = std::make_shared<const Block>(file_->read(number, fields_));
    lock.lock();
    if (!kept_[number] && block->nbytes() <= room_) {
      room_ -= block->nbytes();
      kept_[number] = block;
    }
    return block;
  }

  std::shared_ptr<const BlockFile> file_;
  Fields fields_;
  std::mutex mutex_;
  int64_t room_;
  std::vector<std::shared_ptr<const Block>> kept_;
};

}  // namespace

CursorPtr block_file_cursor(const Pass& pass, const std::shared_ptr<const BlockFile>& file) {
  if (pass.selection) {
    return indexed_cursor(
        pass, file->rows(),
        [reader = std::make_shared<RandomReader>(pass, file)](std::span<const Range> rows) {
          // So few at a time that the blocks which are not kept stay small beside the limit.
          constexpr size_t kAtOnce = 256;
          std::vector<Block> parts;
          for (size_t done = 0; done < rows.size(); done += kAtOnce)
            parts.push_back(
                reader->gather(rows.subspan(done, std::min(kAtOnce, rows.size() - done))));
          return concatenate(std::move(parts));
        });
  }
  const int64_t first = file->block_of(pass.from.position);
  const auto producer = [=, fields = pass.wanted_fields(), next = first,
                         end = pass.end](int64_t /*rows*/) mutable -> Poll<std::shared_ptr<Task>> {
    if (next == file->block_count() || file->first_row(next) >= end) return NoValue::end;
    return {std::make_shared<BlockTask>(
        Chunk{1, {}, [=, block = next++] { return file->read(block, fields); }})};
  };
  return windowed_cursor(pass, file->first_row(first), producer, pass.window_options(),
                         [](BlockTask&, int64_t) { return nullptr; });
}

Dataset load(const std::string& path) {
  const auto file = with_context("load", [&] { return std::make_shared<const BlockFile>(path); });
  return Dataset({
      .name = "load",
      .arguments = std::to_string(file->fingerprint()),
      .spec = [=](const ElementSpec&) { return file->spec(); },
      .cardinality = file->rows(),
      .indexable = true,
      .open = [=](const Pass& pass) { return block_file_cursor(pass, file); },
      .fields_read = same_fields,
      .files = {path},
  });
}

}  // namespace feedmill
