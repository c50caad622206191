#include <farmhash.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/io/errand.h"
#include "feedmill/io/paths.h"
#include "feedmill/runtime/process.h"
#include "feedmill/serialization/block_file.h"
#include "feedmill/sources/load.h"
#include "feedmill/transforms/cache.h"
#include "feedmill/transforms/fixed_order.h"
#include "feedmill/transforms/save.h"

namespace feedmill {
namespace {

struct Place {
  std::string path;
  bool is_folder;
  std::string version;
};

/// Throws if the same pipeline and sources could give other elements.
void check_repeatable(const std::string& name, bool has_version, const Dataset& input) {
  input.node().for_each([&](const Node& node) {
    const Operator& op = node.op;
    if (op.needs_version && !has_version) {
      throw argument_error(
          "{0}: it cannot tell when the code in {1} changes; give {0} a version, and change that "
          "with the code",
          name, op.name);
    }
    if (is_unseeded(op))
      throw argument_error("{}: give {} a seed, or put it after the {}", name, op.name, name);
    if (!op.store_uses.empty())
      throw argument_error(
          "{}: the handles of a SparseTensorsMap mean nothing in another run; use serialize_sparse",
          name);
  });
}

std::string stamp_of(const Dataset& input, const std::string& version) {
  std::string text = quote(version, version.size());
  input.node().for_each([&](const Node& node) {
    if (node.op.only_tunes) return;
    const std::string content = node.op.content ? node.op.content() : "";
    text += fmt::format("\n{} {} {} {} {}{}", node.op.name, node.op.inputs.size(),
                        node.op.arguments.size(), content.size(), node.op.arguments, content);
  });
  const util::uint128_t hash = util::Fingerprint128(text);
  return fmt::format("{:016x}{:016x}", util::Uint128High64(hash), util::Uint128Low64(hash));
}

/// A stamp must hold no password or signature, so it names such a URL by a hash, which only the
/// process that has opened it can follow. For any other, the cache is out of date.
class StoredNames {
 public:
  std::string name_of(const std::string& path) {
    if (printable(path) == path) return path;
    const std::lock_guard lock(mutex_);
    return urls_.insert_or_assign(fmt::format("?{:016x}", util::Fingerprint64(path)), path)
        .first->first;
  }

  std::string path_of(const std::string& name) {
    const std::lock_guard lock(mutex_);
    return urls_.contains(name) ? urls_.at(name) : name;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> urls_;
};

/// Writes the cache. Its stamp gains the path and the state of each file that a nested dataset
/// opens, with a zero byte before each.
CursorPtr writing(const Pass& pass, const std::string& path, const std::string& stamp) {
  struct Log {
    std::mutex mutex;
    std::map<std::string, std::string> states;
  };
  const auto log = std::make_shared<Log>();
  const auto watcher = std::make_shared<const Run::FileWatcher>([log](const std::string& opened) {
    const std::lock_guard lock(log->mutex);
    if (!log->states.contains(opened)) log->states.emplace(opened, stamp_files({opened}));
  });
  pass.run->watch_files(*pass.node, watcher);
  return writing_cursor(pass, path, [stamp, log, watcher] {
    const std::lock_guard lock(log->mutex);
    std::string whole = stamp;
    for (const auto& [opened, state] : log->states)
      whole += fmt::format("{0}{1}{0}{2}", '\0', per_process<StoredNames>().name_of(opened), state);
    return whole;
  });
}

/// Whether `writing` would give that stamp now. If so, later caches depend on its files too.
bool is_current(const Pass& pass, const std::string& stored, const std::string& stamp) {
  std::istringstream parts(stored);
  std::vector<std::string> paths;
  std::string part;
  if (!std::getline(parts, part, '\0') || part != stamp) return false;
  try {
    for (std::string path; std::getline(parts, path, '\0'); paths.push_back(path)) {
      path = per_process<StoredNames>().path_of(path);
      if (!std::getline(parts, part, '\0') || part != stamp_files({path})) return false;
    }
  } catch (const Error&) {
    return false;  // The file is gone.
  }
  for (const std::string& path : paths) pass.run->report_file(*pass.node, path);
  return true;
}

/// Null if there is none yet, or it is out of date or damaged. Throws rather than let a file be
/// replaced that no cache wrote.
std::shared_ptr<const BlockFile> valid_file(const Pass& pass, const std::string& path,
                                            const std::string& stamp) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return nullptr;
  std::shared_ptr<const BlockFile> file;
  const bool is_block_file = BlockFile::is_one(path);
  try {
    if (is_block_file) file = std::make_shared<const BlockFile>(path);
  } catch (const Error&) {
    return nullptr;
  }
  if (!file || file->stamp().empty())
    throw argument_error("{} exists and is no cache; remove it, or give another path", path);
  return is_current(pass, file->stamp(), stamp) ? file : nullptr;
}

CursorPtr reading(const Pass& pass, const std::shared_ptr<const BlockFile>& file) {
  // A file does not keep the types of named tuples.
  const std::optional<ElementSpec> known = pass.node->op.inputs[0].known_spec();
  if (!known || pass.wanted_fields() || known->structure() != file->spec().structure())
    return block_file_cursor(pass, file);
  return mapped_cursor(pass, block_file_cursor(pass, file),
                       [structure = known->structure()](Block block, int64_t) {
                         if (block.good_rows() > 0)
                           block.columns = Columns(structure, std::move(block.columns.leaves()));
                         return block;
                       });
}

CursorPtr open_cached(Pass pass, const Place& place) {
  pass.epoch = 0;
  const Dataset& input = pass.node->op.inputs[0];
  const std::string stamp =
      result_of_errand([=](const std::stop_token&) { return stamp_of(input, place.version); });
  const std::string path = place.is_folder
                               ? (std::filesystem::path(place.path) / (stamp + ".blocks")).string()
                               : place.path;
  if (const auto file = valid_file(pass, path, stamp)) return reading(pass, file);
  const int64_t size = input.count().at_hand();
  const bool reads_all =
      pass.from.position == 0 && (pass.end == kNoLimit || (size >= 0 && pass.end >= size));
  if (!reads_all && !pass.selection) return input.open(pass);
  std::error_code reported_by_the_writer;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(),
                                      reported_by_the_writer);
  if (!pass.selection) return writing(pass, path, stamp);
  return after(
      pass, writing(pass, path, stamp),
      [=] {
        const auto file = valid_file(pass, path, stamp);
        return file ? reading(pass, file) : input.open(pass);
      },
      /*stops_at_error=*/false);
}

Transform caching(const std::string& name, const Place& place) {
  if (place.path.empty()) throw argument_error("{}: the path is empty", name);
  const auto demands = std::bind_front(check_repeatable, name, !place.version.empty());
  return [=](const Dataset& input) {
    demands(input);
    if (input.count().at_hand() == kInfiniteCardinality)
      throw argument_error("{}: the input is infinite; repeat after it", name);
    return Dataset({
        .name = name,
        .arguments = place.version,
        .inputs = {input},
        .spec = storable_spec,
        .cardinality = input.count(),
        .indexable = input.may_be_indexable(),
        .open =
            [=](const Pass& pass) {
              return with_context(name, [&] { return open_cached(pass, place); });
            },
        .mixes_epochs = true,
        .demands = [=](const Dataset& nested) { check_repeatable(name, true, nested); },
    });
  };
}

}  // namespace

Transform cache(const std::string& path, const FileCacheOptions& options) {
  return caching("cache", {path, false, options.version});
}

Transform snapshot(const std::string& folder, const FileCacheOptions& options) {
  return caching("snapshot", {folder, true, options.version});
}

}  // namespace feedmill
