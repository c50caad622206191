#include "feedmill/transforms/write_tfrecord.h"

#include <filesystem>
#include <list>

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/io/compressed_file.h"
#include "feedmill/io/file_system.h"
#include "feedmill/serialization/example.h"
#include "feedmill/serialization/tfrecord.h"
#include "feedmill/transforms/map.h"

namespace feedmill {
namespace {

constexpr int64_t kMostShards = 99'999;

/// Frames and compresses consecutive blocks of records.
struct EncodeTask : BlockTask {
  EncodeTask(int64_t position, int64_t shards, Compression compression)
      : BlockTask({.rows = 1}), position(position), shards(shards), compression(compression) {}

  int64_t run() override {
    std::vector<std::string> framed(shards);
    for (std::string& bytes : framed) bytes.reserve(2 * held_bytes / shards);
    for (const Block& records : std::exchange(blocks, {})) {
      if (!records.failures.empty()) return block = Block::failed(records.failures[0].error), 0;
      const Array values = records.columns.leaf().stored().unrepeated().values;
      for (int64_t i = 0; i < values.size(); ++i)
        append_tfrecord(values.string_at(i), framed[position++ % shards]);
    }
    for (std::string& bytes : framed) stretches.emplace_back(std::move(bytes), compression);
    return 2 * held_bytes;
  }

  int64_t position;
  int64_t shards;
  Compression compression;
  std::vector<Block> blocks;
  int64_t held_bytes = 0;
  bool is_last = false;
  std::vector<Stretch> stretches;
};

/// Gives tasks enough records for each shard's share to compress well.
Producer encoding_tasks(const std::shared_ptr<Cursor>& records, int64_t shards,
                        Compression compression) {
  const int64_t enough = std::clamp<int64_t>(shards << 18, 1 << 20, 16 << 20);
  return [=, task = std::make_shared<EncodeTask>(0, shards, compression),
          position = int64_t{0}](int64_t) mutable -> Poll<std::shared_ptr<Task>> {
    while (task && task->held_bytes < enough) {
      Poll<Chunk> chunk = records->next(kNoLimit);
      if (chunk.is_pending()) return NoValue::pending;
      if (chunk.is_end()) {
        task->is_last = true;
        return {std::exchange(task, nullptr)};
      }
      const Block& block = task->blocks.emplace_back(chunk->make());
      task->held_bytes += block.nbytes();
      position += block.rows;
      if (!block.failures.empty()) break;
    }
    if (!task) return NoValue::end;
    return {std::exchange(task, std::make_shared<EncodeTask>(position, shards, compression))};
  };
}

/// A pattern for the new shards would match those too.
void check_no_other_shards(const std::string& path, int64_t shards) {
  const std::filesystem::path base = std::filesystem::absolute(path);
  const std::string prefix = base.filename().string() + "-00000-of-";
  std::error_code reported_by_the_writer;
  for (const auto& entry :
       std::filesystem::directory_iterator(base.parent_path(), reported_by_the_writer)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.size() == prefix.size() + 5 &&
        name != fmt::format("{}{:05}", prefix, shards)) {
      throw argument_error(
          "{} is of another number of shards, which would mix with the new ones; remove those "
          "first",
          entry.path().string());
    }
  }
}

/// Shards cannot appear in one step. So that no reader takes some of them, or old and new ones, for
/// the dataset, a note that is no TFRecord file stands in for the first until the others are there.
void publish_together(const std::vector<NewFile*>& shards, const std::string& first_path) {
  for (NewFile* shard : shards) shard->sync();
  if (shards.size() > 1) {
    NewFile note(first_path);
    note.write("Unfinished shards: write them again.\n");
    note.publish();
  }
  for (NewFile* shard : std::span(shards).subspan(1)) shard->put_in_place();
  shards[0]->put_in_place();
  shards[0]->sync_folder();
}

CursorPtr open_writing(const Pass& pass, const std::vector<std::string>& paths,
                       Compression compression) {
  const auto files = std::make_shared<std::list<CompressedFile>>();
  for (const std::string& path : paths) files->emplace_back(path, compression);
  const Pass whole = pass.unbounded_from({});
  CursorPtr records =
      read_ahead_cursor(whole, pass.node->op.inputs[0].open(whole), pass.window_options(0));
  const auto write = [files, first_path = paths[0]](BlockTask& finished, int64_t) {
    const auto& task = static_cast<EncodeTask&>(finished);
    if (!task.block.failures.empty()) return nullptr;
    for (auto stretch = task.stretches.begin(); CompressedFile& file : *files)
      file.append(*stretch++);
    if (!task.is_last) return nullptr;
    std::vector<NewFile*> whole_files;
    for (CompressedFile& file : *files) whole_files.push_back(&file.finish());
    publish_together(whole_files, first_path);
    return nullptr;
  };
  return after(
      pass,
      windowed_cursor(whole, 0, encoding_tasks(std::move(records), std::ssize(paths), compression),
                      pass.window_options(1), write),
      {}, /*stops_at_error=*/true);
}

}  // namespace

std::vector<std::string> shard_paths(const std::string& path, int64_t num_shards) {
  if (num_shards < 1 || num_shards > kMostShards)
    throw argument_error("num_shards must be from 1 to {}, not {}", kMostShards, num_shards);
  if (num_shards == 1) return {path};
  std::vector<std::string> paths;
  for (int64_t shard = 0; shard < num_shards; ++shard)
    paths.push_back(fmt::format("{}-{:05}-of-{:05}", path, shard, num_shards));
  return paths;
}

Dataset writing_tfrecord(const Dataset& dataset, const std::string& path,
                         const WriteOptions& options) {
  const std::string name = "write_tfrecord";
  return with_context(name, [&] {
    if (dataset.count().at_hand() == kInfiniteCardinality)
      throw argument_error("the dataset is infinite");
    if (is_url(path))
      throw argument_error("only local files can be written, not {}", printable(path));
    const std::vector<std::string> paths = shard_paths(path, options.num_shards);
    check_no_other_shards(path, options.num_shards);
    const Compression compression =
        compression_named(options.compression.value_or(path.ends_with(".gz")    ? "gzip"
                                                       : path.ends_with(".zz")  ? "zlib"
                                                       : path.ends_with(".zst") ? "zstd"
                                                                                : ""));
    const std::optional<ElementSpec> spec = dataset.known_spec();
    const bool has_strings = spec && spec->structure().is_leaf();
    if (has_strings && !spec->leaf().is_compatible_with(Spec::dense(DType::string, {})))
      throw type_error("each element must be one string or a dict, not {}", to_string(*spec));
    const Expr record = has_strings
                            ? Expr::apply(Op("ensure_shape", {{"shape", Shape()}}), {element()})
                            : io::serialize_example(element());
    return Dataset({.name = name, .inputs = {dataset | map(record)}, .open = [=](const Pass& pass) {
                      return open_writing(pass, paths, compression);
                    }});
  });
}

void write_tfrecord(const Dataset& dataset, const std::string& path, const WriteOptions& options) {
  if (!dataset.known_spec()) dataset.peek();
  writing_tfrecord(dataset, path, options).iterator().next();
}

}  // namespace feedmill
