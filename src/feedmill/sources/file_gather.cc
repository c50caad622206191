#include "feedmill/sources/file_gather.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>
#include <numeric>

#include "feedmill/engine/stages.h"

namespace feedmill {
namespace {

/// One record to read, and its row in the block.
struct Wanted {
  int64_t element;
  int64_t row;
  int64_t file = 0;
  int64_t offset = 0;
  int64_t size = 0;
};

class Gatherer {
 public:
  Gatherer(std::shared_ptr<const Files> files, std::shared_ptr<const IndexedFiles> indexed)
      : files_(std::move(files)), indexed_(std::move(indexed)) {}

  /// Pairs of a framed record and its file's number.
  Block gather(std::span<const Range> ranges) {
    const int64_t rows = std::ssize(ranges);
    Block block{.rows = rows, .origins = Buffer::allocate(rows, sizeof(Origin))};
    std::vector<std::exception_ptr> errors(rows);
    std::vector<Wanted> records = locate(ranges, block.origins.data<Origin>(), errors);
    Array starts = Array::allocate(DType::int64, rows + 1);
    Array numbers = Array::allocate(DType::int64, rows);
    auto* const start = starts.mutable_data<int64_t>();
    start[0] = 0;
    for (const Wanted& record : records) {
      start[record.row + 1] = record.size;
      numbers.mutable_data<int64_t>()[record.row] = record.file;
    }
    std::partial_sum(start, start + rows + 1, start);
    const Buffer bytes = Buffer::allocate(start[rows]);

    std::erase_if(records, [&](const Wanted& record) { return errors[record.row] != nullptr; });
    for (auto first = records.begin(), end = first; first != records.end(); first = end) {
      end = std::find_if(first, records.end(),
                         [&](const Wanted& record) { return record.file != first->file; });
      try {
        read(*open(first->file), {first, end},
             [&](const Wanted& record) { return bytes.data<char>() + start[record.row]; });
      } catch (const Error& error) {
        for (const Wanted& record : std::span(first, end)) {
          const Origin& origin = block.origins.data<Origin>()[record.row];
          errors[record.row] = std::make_exception_ptr(
              files_->located(error, record.file, {origin.offset, origin.record, origin.line}));
        }
      }
    }
    block.columns =
        Columns::tuple({DenseColumn::scalars({DType::string, rows, starts.items(), bytes}),
                        DenseColumn::scalars(numbers)});
    block.columns = select_rows(block, [&](int64_t row) { return !errors[row]; }).columns;
    for (int64_t row = 0; row < rows; ++row) {
      if (errors[row]) block.failures.push_back({row, errors[row]});
    }
    return block;
  }

  /// Decodes each run of rows whose files have one decoder.
  Block decode(const Pass& pass, const Block& pairs, int64_t position) const {
    if (pairs.good_rows() == 0) return pairs;
    const auto decoder_at = [&](int64_t row) {
      const int64_t place = std::min(pairs.good_before(row), pairs.good_rows() - 1);
      return indexed_->files[pairs.columns.leaves()[1].stored().integer(place)]->decoder.get();
    };
    std::vector<Block> runs;
    for (int64_t first = 0, end = 0; first < pairs.rows; first = end) {
      const Decoder* decoder = decoder_at(first);
      while (end < pairs.rows && decoder_at(end) == decoder) ++end;
      runs.push_back(
          decode_records(pass, pairs.slice(first, end - first), position + first, *decoder));
    }
    return concatenate(std::move(runs));
  }

 private:
  /// The records in the order of the files.
  std::vector<Wanted> locate(std::span<const Range> ranges, Origin* origins,
                             std::vector<std::exception_ptr>& errors) const {
    const std::vector<int64_t>& firsts = indexed_->first_elements;
    std::vector<Wanted> records;
    records.reserve(ranges.size());
    for (const Range& range : ranges) records.push_back({range.begin, std::ssize(records)});
    std::ranges::sort(records, {}, &Wanted::element);
    if (records.back().element >= firsts.back())
      throw data_error("{}: the files have changed; build the pipeline again",
                       files_->format->name);
    int64_t number = 0;
    for (Wanted& record : records) {
      if (record.element >= firsts[number + 1])
        number = std::ranges::upper_bound(firsts, record.element) - firsts.begin() - 1;
      const IndexedFile& file = *indexed_->files[number];
      const int64_t own = record.element - firsts[number];
      record.file = number;
      record.offset = file.index.starts[own];
      origins[record.row] = {file.name, own, record.offset, file.index.lines.of(own)};
      if (own < file.index.size()) {
        record.size = file.index.starts[own + 1] - record.offset;
      } else {
        errors[record.row] = std::make_exception_ptr(*file.damage);
      }
    }
    return records;
  }

  /// Records that lie close together take one call. All that the disk must fetch is asked for
  /// before any of it is waited for.
  template <class Target>
  static void read(const LocalFile& file, std::span<const Wanted> records,
                   const Target& target_of) {
    constexpr int64_t kGapWorthReading = 2048;
    constexpr int64_t kStretchBytes = 128 << 10;
    const Buffer scratch = Buffer::allocate(kStretchBytes);
    const auto read_stretch = [&](std::span<const Wanted> stretch, bool waits) {
      const int64_t begin = stretch[0].offset;
      const std::span into(stretch.size() == 1 ? target_of(stretch[0]) : scratch.data<char>(),
                           stretch.back().offset + stretch.back().size - begin);
      if (waits) file.read_at(begin, into);
      if (!waits && !file.try_read_at(begin, into)) return false;
      for (const Wanted& record : stretch.first(stretch.size() > 1 ? stretch.size() : 0))
        std::memcpy(target_of(record), into.data() + record.offset - begin, record.size);
      return true;
    };
    std::vector<std::span<const Wanted>> missed;
    for (auto first = records.begin(), end = first; first != records.end(); first = end) {
      for (++end; end != records.end() &&
                  end->offset - end[-1].offset - end[-1].size <= kGapWorthReading &&
                  end->offset + end->size - first->offset <= kStretchBytes;)
        ++end;
      if (!read_stretch({first, end}, false)) missed.emplace_back(first, end);
    }
    for (const auto stretch : missed) read_stretch(stretch, true);
    file.check_unchanged();
  }

  std::shared_ptr<const LocalFile> open(int64_t number) {
    constexpr size_t kMostOpen = 32;
    std::unique_lock lock(mutex_);
    if (const auto found = open_.find(number); found != open_.end()) return found->second;
    lock.unlock();
    auto file = std::make_shared<const LocalFile>(files_->paths[number], std::stop_token());
    if (file->stamp() != indexed_->files[number]->stamp) throw changed_while_read();
    lock.lock();
    if (open_.size() < kMostOpen) open_.emplace(number, file);
    return file;
  }

  std::shared_ptr<const Files> files_;
  std::shared_ptr<const IndexedFiles> indexed_;
  std::mutex mutex_;
  boost::unordered_flat_map<int64_t, std::shared_ptr<const LocalFile>> open_;
};

}  // namespace

CursorPtr file_gather_cursor(const Pass& pass, std::shared_ptr<const Files> files,
                             std::shared_ptr<const IndexedFiles> indexed) {
  const auto gatherer = std::make_shared<Gatherer>(std::move(files), std::move(indexed));
  return mapped_cursor(
      pass,
      indexed_cursor(pass, 0,
                     [=](std::span<const Range> ranges) { return gatherer->gather(ranges); }),
      [=](const Block& pairs, int64_t position) {
        return gatherer->decode(pass, pairs, position);
      });
}

}  // namespace feedmill
