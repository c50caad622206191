#include <mutex>

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/sources/arrow_rows.h"
#include "feedmill/sources/from_arrow.h"

namespace feedmill {
namespace {

/// A stretch of a batch, short enough for one task to import.
struct TablePiece {
  ArrowBatch batch;
  int64_t first;
  int64_t rows;
  int64_t position;
};

struct ArrowTable {
  ArrowTable(const ArrowStream& stream, const ArrowOptions& options)
      : importer(*stream.schema, options.columns, options.defaults) {
    constexpr int64_t kPieceRows = 1 << 16;
    while (const std::optional<ArrowBatch> batch = stream.next()) {
      for (int64_t first = 0; first < batch->array->length; first += kPieceRows) {
        rows += pieces
                    .emplace_back(TablePiece{
                        *batch, first, std::min(kPieceRows, batch->array->length - first), rows})
                    .rows;
      }
    }
  }

  int64_t piece_of(int64_t position) const {
    return std::ranges::upper_bound(pieces, position, {}, &TablePiece::position) - pieces.begin() -
           1;
  }

  /// A hash of some rows, or of the error that importing them gives.
  std::string fingerprint_of(const TablePiece& piece, int64_t first, int64_t count) const {
    std::string text;
    const Structure& structure = importer.spec().structure();
    for (size_t field = 0; field < std::max<size_t>(structure.size(), 1); ++field) try {
        const std::set<std::string> one = {structure.size() == 0 ? "" : structure.keys()[field]};
        const Columns columns = importer.import(piece.batch, piece.first + first, count, &one);
        text += fingerprint(columns.map([&](const Column& column) {
          return stack_rows(column, groups_of(count, count)).row(0);
        }));
      } catch (const Error& error) {
        text += error.what();
      }
    return text;
  }

  ArrowImporter importer;
  std::vector<TablePiece> pieces;
  int64_t rows = 0;
};

class TableReader {
 public:
  TableReader(Pass pass, std::shared_ptr<const ArrowTable> table)
      : pass_(std::move(pass)),
        table_(std::move(table)),
        imported_(pass_.selection ? table_->pieces.size() : 0) {
    pass_.selection = nullptr;
  }

  Block in_order(const Range& rows) const {
    std::vector<Block> blocks;
    for (int64_t position = rows.begin, end = position + rows.count; position < end;
         position += blocks.back().rows) {
      const TablePiece& piece = table_->pieces[table_->piece_of(position)];
      blocks.push_back(
          import_rows(pass_, table_->importer, piece.batch, piece.first + position - piece.position,
                      std::min(end, piece.position + piece.rows) - position, position));
    }
    return concatenate(std::move(blocks));
  }

  /// Imports each piece once.
  Block gather(std::span<const Range> rows) {
    std::vector<const Block*> sources;
    std::vector<Range> ranges;
    std::vector<int64_t> source_of(imported_.size(), -1);
    for (const Range& row : rows) {
      const int64_t number = table_->piece_of(row.begin);
      const TablePiece& piece = table_->pieces[number];
      if (source_of[number] < 0) {
        Imported& own = imported_[number];
        std::call_once(own.once, [&] { own.block = in_order({0, piece.position, piece.rows}); });
        source_of[number] = std::ssize(sources);
        sources.push_back(&own.block);
      }
      ranges.push_back({source_of[number], row.begin - piece.position, 1});
    }
    return join(sources, ranges);
  }

 private:
  struct Imported {
    std::once_flag once;
    Block block;
  };

  Pass pass_;
  std::shared_ptr<const ArrowTable> table_;
  std::vector<Imported> imported_;
};

}  // namespace

Dataset from_arrow(const ArrowStream& stream, const ArrowOptions& options) {
  constexpr int64_t kSampledRows = 64;
  const auto table = with_context(
      "from_arrow", [&] { return std::make_shared<const ArrowTable>(stream, options); });
  std::string arguments = fmt::format("{} {}", table->rows, table->importer.describe());
  if (table->rows > 0)
    arguments +=
        table->fingerprint_of(table->pieces[0], 0, std::min(kSampledRows, table->pieces[0].rows));
  return Dataset({
      .name = "from_arrow",
      .arguments = arguments,
      .spec = [=](const ElementSpec&) { return table->importer.spec(); },
      .cardinality = table->rows,
      .indexable = true,
      .open =
          [=](const Pass& pass) {
            return indexed_cursor(
                pass, table->rows,
                [reader = std::make_shared<TableReader>(pass, table),
                 is_selected = pass.selection != nullptr](std::span<const Range> rows) {
                  return is_selected ? reader->gather(rows) : reader->in_order(rows[0]);
                });
          },
      .fields_read = same_fields,
      .content =
          [=] {
            std::string text;
            for (const TablePiece& piece : table->pieces)
              text += table->fingerprint_of(piece, 0, piece.rows);
            return text;
          },
  });
}

Element element_from_arrow(const ArrowStream& stream) {
  const ArrowImporter importer(*stream.schema, {}, {});
  std::vector<Block> blocks;
  while (const std::optional<ArrowBatch> batch = stream.next())
    blocks.push_back(
        {batch->array->length, importer.import(*batch, 0, batch->array->length, nullptr)});
  if (blocks.empty()) throw argument_error("the Arrow data has no chunk to tell its shape");
  const Block empty = blocks[0];
  const Block all = concatenate(std::move(blocks));
  return (all.rows > 0 ? all : empty).columns.map([&](const Column& column) {
    return stack_rows(column, Layout::uniform(1, {all.rows})).row(0);
  });
}

}  // namespace feedmill
