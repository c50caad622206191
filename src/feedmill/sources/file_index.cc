#include "feedmill/sources/file_index.h"

#include <ctime>
#include <thread>

#include "feedmill/io/errand.h"
#include "feedmill/io/paths.h"

namespace feedmill {
namespace {

/// A file's times move in ticks, so a change in the tick of the last one would go unseen.
void wait_for_next_tick(const FileStamp& stamp) {
  constexpr int kLongestTickMilliseconds = 12;
  for (int waited = 0; waited < kLongestTickMilliseconds; ++waited) {
    timespec now{};
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (now.tv_sec * 1'000'000'000 + now.tv_nsec > stamp.changed) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void scan(OpenFile& file, OffsetIndex& index, Errand& errand) {
  for (int64_t reported = 0; const std::optional<Records> records = file.next();) {
    const auto* starts = records->framed.data<int64_t>();
    index.starts.pop_back();
    for (int64_t i = 0; i <= records->framed.size(); ++i)
      index.starts.push_back(records->first.offset + starts[i] - starts[0]);
    for (const auto& [record, line] : records->lines.jumps()) index.lines.add(record, line);
    errand.done_bytes += index.starts.back() - std::exchange(reported, index.starts.back());
  }
}

IndexedFile index_file(const Files& files, int64_t number, Errand& errand) {
  const std::string& path = files.paths[number];
  IndexedFile indexed{lasting_path(path), FileStamp::of(path)};
  wait_for_next_tick(indexed.stamp);
  std::optional<OpenFile> file;
  try {
    file.emplace(path, *files.format, errand.stop.get_token());
    if (!file->is_plain(*files.format) || file->input.stamp != indexed.stamp)
      throw changed_while_read();
    indexed.decoder = file->start.decoder;
    const StoredIndex stored(
        path,
        fmt::format("{} from {}", file->start.cutter->describe(), file->reader.place().offset),
        indexed.stamp);
    if (std::optional<OffsetIndex> index = stored.load()) {
      indexed.index = std::move(*index);
      errand.done_bytes += indexed.stamp.size;
    } else {
      scan(*file, indexed.index, errand);
      stored.store(indexed.index);
    }
  } catch (const Error& error) {
    indexed.damage = files.located(error, number, file ? file->reader.place() : RecordPlace());
  }
  indexed.index.starts.shrink_to_fit();
  return indexed;
}

bool is_plain(const Files& files, int64_t number, const std::stop_token& stop) try {
  return open_input(files.paths[number], files.format->input, stop).compression.empty();
} catch (const Error&) {  // Reading the files in order reports it.
  return false;
}

int64_t count_up_to(const Files& files, int64_t enough, const std::stop_token& stop) {
  int64_t count = 0;
  for (size_t number = 0; number < files.paths.size() && count < enough; ++number) {
    try {
      OpenFile file(files.paths[number], *files.format, stop);
      for (std::optional<Records> records; count < enough && (records = file.next());)
        count += records->framed.size();
    } catch (const Error&) {
      ++count;
    }
  }
  return count;
}

}  // namespace

int64_t FileIndex::count(const Count::Question& question) {
  constexpr int64_t kSampledFiles = 8;
  if (!are_plain(std::ssize(files_->paths) / kSampledFiles + 1)) return kUnknownCardinality;
  if (question.enough == 0) return question.assumed_rest;
  if (question.enough == kNoLimit) return count_all(question.is_strict);
  if (!are_plain(1)) return kUnknownCardinality;
  const int64_t count = result_of_errand([files = files_, question](const std::stop_token& stop) {
    return count_up_to(*files, question.enough, stop);
  });
  return count < question.enough ? count : question.enough + question.assumed_rest;
}

int64_t FileIndex::count_all(bool is_strict) {
  const auto indexed = refreshed();
  for (const auto& file : indexed->files) {
    if (!file->damage) continue;
    if (!are_plain(1)) return kUnknownCardinality;  // A compressed file has no index either.
    if (is_strict) throw Error(*file->damage);
  }
  const std::lock_guard lock(mutex_);
  plain_stride_ = 1;
  return indexed->first_elements.back();
}

std::shared_ptr<const IndexedFiles> FileIndex::latest() {
  std::unique_lock lock(mutex_);
  if (latest_) return latest_;
  lock.unlock();
  return refreshed();
}

bool FileIndex::are_plain(int64_t stride) {
  std::unique_lock lock(mutex_);
  if (!may_be_plain_ || plain_stride_ <= stride) return may_be_plain_;
  lock.unlock();
  const auto verdict = std::make_shared<std::atomic<bool>>(true);
  run_errand("", 0, divide_rounding_up(std::ssize(files_->paths), stride),
             [verdict, stride, files = files_](int64_t job, Errand& errand) {
               if (*verdict && !is_plain(*files, job * stride, errand.stop.get_token()))
                 *verdict = false;
             });
  lock.lock();
  plain_stride_ = std::min(plain_stride_, stride);
  return may_be_plain_ = may_be_plain_ && *verdict;
}

std::shared_ptr<const IndexedFiles> FileIndex::refreshed() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const IndexedFiles> before = latest_;
  lock.unlock();
  const auto indexed = std::make_shared<IndexedFiles>();
  std::vector<int64_t> stale;
  int64_t stale_bytes = 0;
  for (size_t number = 0; number < files_->paths.size(); ++number) {
    const FileStamp stamp = FileStamp::of(files_->paths[number]);
    const bool is_current = before && before->files[number]->stamp == stamp;
    indexed->files.push_back(is_current ? before->files[number] : nullptr);
    if (is_current) continue;
    stale.push_back(static_cast<int64_t>(number));
    stale_bytes += stamp.size;
  }
  if (before && stale.empty()) return before;
  run_errand(fmt::format("Indexing {} file{}", stale.size(), stale.size() == 1 ? "" : "s"),
             stale_bytes, std::ssize(stale),
             [indexed, stale, files = files_](int64_t job, Errand& errand) {
               indexed->files[stale[job]] =
                   std::make_shared<IndexedFile>(index_file(*files, stale[job], errand));
             });
  for (const auto& file : indexed->files)
    indexed->first_elements.push_back(indexed->first_elements.back() + file->index.size() +
                                      (file->damage ? 1 : 0));
  lock.lock();
  return latest_ = indexed;
}

}  // namespace feedmill
