#include "feedmill/engine/node.h"
#include "feedmill/engine/piece_cursor.h"
#include "feedmill/io/paths.h"
#include "feedmill/runtime/host_fault.h"
#include "feedmill/sources/arrow_rows.h"
#include "feedmill/sources/from_arrow.h"

namespace feedmill {
namespace {

struct PartSource : ArrowSource {
  ArrowImporter importer;
};

/// The start of a row.
struct ArrowPlace {
  int64_t part = 0;
  int64_t row = 0;
  int64_t has_failed = 0;
};

/// The rows of a batch from `place` on, or the error that ends its part.
struct ArrowPiece {
  ArrowPlace place;
  Origin origin = {};  // Of the batch's first row.
  ArrowBatch batch = {};
  const ArrowImporter* importer = nullptr;
  std::exception_ptr error = {};
  int64_t room = 1 << 19;
  bool is_interrupted = false;

  int64_t first() const { return place.row - origin.record; }
  int64_t rows() const { return error ? 1 : batch.array->length - first(); }
  // The interface tells no sizes, so two batches of each part wait.
  static int64_t nbytes() { return 1 << 19; }
  Block make(const Pass& pass, int64_t given, int64_t count, int64_t position) const {
    return error ? Block::failed(error)
                 : import_rows(pass, *importer, batch, first() + given, count, position, origin);
  }
};

class PartReader {
 public:
  PartReader(std::shared_ptr<const PartSource> source, ArrowPlace from, const Fields& wanted)
      : source_(std::move(source)), place_{from.part, from.row}, next_row_(from.row) {
    const Structure& structure = source_->importer.spec().structure();
    for (size_t i = 0; i < structure.size(); ++i) {
      if (!wanted || wanted->contains(structure.keys()[i])) fields_.push_back(structure.keys()[i]);
    }
  }

  std::optional<ArrowPiece> next(const std::stop_token& /*stop*/) {
    if (place_.has_failed != 0) return std::nullopt;
    const std::string* path =
        source_->files.empty() ? nullptr : lasting_path(source_->files[place_.part]);
    try {
      if (!reader_) reader_ = source_->open(place_.part, next_row_, fields_);
      while (const std::optional<ArrowBatch> batch = reader_()) {
        const int64_t first = std::exchange(next_row_, next_row_ + batch->array->length);
        if (next_row_ > place_.row)
          return ArrowPiece{{place_.part, std::exchange(place_.row, next_row_)},
                            {path, first},
                            *batch,
                            &source_->importer};
      }
      if (next_row_ < place_.row)
        throw data_error("it ends after {} rows, but the state was saved after {}", next_row_,
                         place_.row);
      return std::nullopt;
    } catch (Error& error) {
      error.add_context(source_->name);
      if (path != nullptr) error.set_origin({path, place_.row, -1});
      return give_up();
    } catch (...) {
      return give_up();
    }
  }

 private:
  ArrowPiece give_up() {
    place_.has_failed = 1;
    const std::exception_ptr error = std::current_exception();
    return {.place = place_, .error = error, .is_interrupted = is_hosts_fault(error)};
  }

  std::shared_ptr<const PartSource> source_;
  ArrowPlace place_;
  int64_t next_row_;
  std::vector<std::string> fields_;
  ArrowReader reader_;
};

CursorPtr open_source(const Pass& pass, const std::shared_ptr<const PartSource>& source) {
  return std::make_unique<PieceCursor<ArrowPiece>>(
      pass, std::max<int64_t>(std::ssize(source->files), 1),
      Width{std::clamp(pass.run->executor()->options().threads / 2, 2, 8)},
      [source, wanted = pass.wanted_fields()](ArrowPlace from) {
        return std::make_shared<PartReader>(source, from, wanted);
      });
}

}  // namespace

Dataset from_arrow(ArrowSource given, const ArrowOptions& options) {
  ArrowImporter importer = with_context(
      given.name, [&] { return ArrowImporter(*given.schema, options.columns, options.defaults); });
  const auto source =
      std::make_shared<const PartSource>(PartSource{std::move(given), std::move(importer)});
  return Dataset({
      .name = source->name,
      .arguments = describe_files(source->files) + source->importer.describe(),
      .spec = [=](const ElementSpec&) { return source->importer.spec(); },
      .cardinality = source->cardinality,
      .open = [=](const Pass& pass) { return open_source(pass, source); },
      .streams = true,
      .needs_version = source->files.empty(),
      .fields_read = same_fields,
      .content = [=] { return stamp_files(source->files, source->file_system); },
      .files = source->files,
  });
}

}  // namespace feedmill
