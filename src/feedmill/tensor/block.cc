#include "feedmill/tensor/block.h"

#include <algorithm>

namespace feedmill {
namespace {

/// Strings and variants are never written in place, so sharing them is harmless.
bool is_shared(const DenseColumn& part) {
  return is_plain(part.dtype()) &&
         (!part.values.items().is_unique() || (part.layout.is_repeated() && part.rows() > 1));
}

bool is_wasteful(int64_t pinned_bytes, int64_t used_bytes) {
  return pinned_bytes > 2 * used_bytes + 1024;
}

std::span<const Failure> failures_in(const Block& block, int64_t begin, int64_t count) {
  const int64_t first = begin - block.good_before(begin);
  const int64_t last = begin + count - block.good_before(begin + count);
  return std::span(block.failures).subspan(first, last - first);
}

Buffer join_origins(std::span<const Block* const> sources, std::span<const Range> ranges,
                    int64_t rows) {
  const auto has_origins = [](const Block* block) { return block->origins.data() != nullptr; };
  if (std::none_of(sources.begin(), sources.end(), has_origins)) return {};
  Buffer origins = Buffer::allocate(rows, sizeof(Origin));
  auto* out = origins.data<Origin>();
  for (const Range& range : ranges) {
    const auto* from = sources[range.source]->origins.data<Origin>();
    for (int64_t i = 0; i < range.count; ++i) {
      *out++ = from != nullptr ? from[range.begin + i] : Origin{};
    }
  }
  return origins;
}

/// Requires at least one range, and none in a source without good rows.
Columns join_columns(std::span<const Block* const> sources, std::span<const Range> good_ranges) {
  const Block* model = sources[good_ranges[0].source];
  std::vector<const Column*> columns(sources.size());
  return model->columns.map_named([&](const Column& stand_in, size_t leaf) {
    for (size_t i = 0; i < sources.size(); ++i) {
      columns[i] = sources[i]->good_rows() > 0 ? &sources[i]->columns.leaves()[leaf] : &stand_in;
    }
    return join(columns, good_ranges);
  });
}

}  // namespace

ElementSpec spec_of(const Columns& columns) { return columns.map(std::mem_fn(&Column::spec)); }

Block Block::failed(const std::exception_ptr& error, int64_t rows) {
  Block block{.rows = rows};
  for (int64_t row = 0; row < rows; ++row) block.failures.push_back({row, error});
  return block;
}

int64_t Block::good_before(int64_t row) const {
  const auto after = std::partition_point(
      failures.begin(), failures.end(), [&](const Failure& failure) { return failure.row < row; });
  return row - (after - failures.begin());
}

std::exception_ptr Block::error_at(int64_t row) const {
  const auto found = failures_in(*this, row, 1);
  return found.empty() ? nullptr : found[0].error;
}

int64_t Block::nbytes() const {
  constexpr int64_t kTypicalErrorBytes = 256;
  int64_t bytes = std::ssize(failures) * kTypicalErrorBytes;
  if (origins.data() != nullptr) bytes += rows * static_cast<int64_t>(sizeof(Origin));
  for (const Column& column : columns.leaves()) bytes += column.nbytes();
  return bytes;
}

Element Block::element(int64_t row) const {
  if (!failures.empty()) {
    if (const auto error = error_at(row)) std::rethrow_exception(error);
    row = good_before(row);
  }
  return columns.map([&](const Column& column) { return column.row(row); });
}

void Block::read_into(Element& reused, int64_t row) const {
  if (!failures.empty() || !reused.structure().is_same_as(columns.structure()) ||
      reused.leaves().size() != columns.leaves().size()) {
    reused = element(row);
    return;
  }
  for (size_t leaf = 0; leaf < columns.leaves().size(); ++leaf) {
    const Column& column = columns.leaves()[leaf];
    Value& value = reused.leaves()[leaf];
    if (column.parts.size() > 1 || value.kind_ != Kind::dense || value.literal_) {
      value = column.row(row);
      continue;
    }
    const auto& [layout, values] = column.stored();
    Tensor& tensor = value.parts_[0];
    tensor.values_.become_slice(values, layout.begin(row), layout.count(row));
    if (!layout.is_uniform() || tensor.shape_ != layout.common_shape())
      tensor.shape_ = layout.shape(row);
  }
}

Block Block::slice(int64_t begin, int64_t count) const {
  Block block{.rows = count, .exclusive = exclusive};
  for (const Failure& failure : failures_in(*this, begin, count)) {
    block.failures.push_back({failure.row - begin, failure.error});
  }
  if (block.good_rows() > 0) {
    const int64_t first = good_before(begin);
    block.columns =
        columns.map([&](const Column& column) { return column.slice(first, block.good_rows()); });
  }
  if (origins.data() != nullptr) {
    block.origins = origins.advanced(begin * static_cast<int64_t>(sizeof(Origin)));
  }
  return block;
}

void Block::trim() {
  for (Column& column : columns.leaves()) {
    for (DenseColumn& part : column.parts) {
      const Array& values = part.values;
      if (!values.items().is_borrowed() && !is_wasteful(values.pinned_bytes(), values.nbytes()))
        continue;
      if (!part.layout.is_repeated())
        part = join(std::array{&std::as_const(part)}, std::array{Range{0, 0, part.rows()}});
    }
  }
  if (is_wasteful(origins.pinned_bytes(), rows * static_cast<int64_t>(sizeof(Origin))))
    origins = join_origins(std::array{&std::as_const(*this)}, std::array{Range{0, 0, rows}}, rows);
}

void Block::detect_exclusive() {
  exclusive |= std::all_of(columns.leaves().begin(), columns.leaves().end(), [](const Column& c) {
    return std::none_of(c.parts.begin(), c.parts.end(), is_shared);
  });
}

void Block::make_exclusive() {
  if (exclusive) return;
  for (Column& column : columns.leaves()) {
    for (DenseColumn& part : column.parts) {
      if (part.layout.is_repeated()) part = part.unrepeated();
      if (is_shared(part)) part.values = part.values.copy();
    }
  }
  exclusive = true;
}

Block join(std::span<const Block* const> sources, std::span<const Range> ranges) {
  Block block;
  std::vector<Range> good_ranges;
  const bool any_failed = std::any_of(sources.begin(), sources.end(), [](const Block* source) {
    return !source->failures.empty();
  });
  for (const Range& range : ranges) {
    if (any_failed) {
      const Block& source = *sources[range.source];
      const auto failed = failures_in(source, range.begin, range.count);
      for (const Failure& failure : failed) {
        block.failures.push_back({block.rows + failure.row - range.begin, failure.error});
      }
      const int64_t good = range.count - std::ssize(failed);
      if (good > 0) good_ranges.push_back({range.source, source.good_before(range.begin), good});
    }
    block.rows += range.count;
  }
  if (block.good_rows() > 0) {
    block.columns =
        join_columns(sources, any_failed ? std::span<const Range>(good_ranges) : ranges);
  }
  block.origins = join_origins(sources, ranges, block.rows);
  return block;
}

Block join(const Block& source, std::span<const Range> ranges) {
  return join(std::array{&source}, ranges);
}

Block concatenate(std::vector<Block> blocks) {
  std::erase_if(blocks, [](const Block& block) { return block.rows == 0; });
  if (blocks.size() == 1) return std::move(blocks[0]);
  std::vector<const Block*> sources;
  std::vector<Range> ranges;
  for (const Block& block : blocks) {
    ranges.push_back({std::ssize(sources), 0, block.rows});
    sources.push_back(&block);
  }
  return join(sources, ranges);
}

}  // namespace feedmill
