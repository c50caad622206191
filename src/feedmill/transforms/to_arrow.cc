#include "feedmill/transforms/to_arrow.h"

#include <cerrno>

#include "feedmill/engine/epochs.h"
#include "feedmill/engine/node.h"
#include "feedmill/ops/array/stack.h"
#include "feedmill/serialization/arrow_export.h"
#include "feedmill/sources/in_memory.h"
#include "feedmill/transforms/ragged_batch.h"

namespace feedmill {
namespace {

struct Stream {
  static Stream& of(ArrowArrayStream* stream) {
    return *static_cast<Stream*>(stream->private_data);
  }

  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    return of(stream).guarded([&](Stream& self) { *out = self.exporter.schema(); });
  }
  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    return of(stream).guarded([&](Stream& self) { *out = self.next_batch(); });
  }

  ArrowArray next_batch() {
    if (!iterator) iterator.emplace(batches, options.iterator);
    while (const std::optional<Element> batch = options.next(*iterator)) {
      const Block rows = unstack_block(one_row(*batch));
      if (rows.rows > 0) return exporter.batch(rows.columns, rows.rows);
    }
    return {};
  }

  template <class Body>
  int guarded(const Body& body) try {
    body(*this);
    return 0;
  } catch (const std::exception& error) {
    message = error.what();
    return EIO;
  }

  Dataset batches;
  ToArrowOptions options;
  ArrowExporter exporter;
  std::optional<Iterator> iterator = {};
  std::string message = {};
};

}  // namespace

ArrowArrayStream to_arrow(const Dataset& dataset, const ToArrowOptions& options) {
  return with_context("to_arrow", [&]() -> ArrowArrayStream {
    const bool is_batched = options.is_batched.value_or(dataset.node().batch_size() != 0);
    const ElementSpec spec = dataset.element_spec();
    const ArrowExporter exporter(is_batched ? unstacked_spec(spec) : spec, options.as_text);
    ToArrowOptions own = options;
    // Epochs count on the dataset, and not on the batches that are made of it for one stream.
    if (!is_batched && !own.iterator.state)
      set_next_epoch(
          dataset,
          own.iterator.epoch.emplace(options.iterator.epoch.value_or(next_epoch(dataset))) + 1);
    return {Stream::get_schema, Stream::get_next,
            [](ArrowArrayStream* stream) { return Stream::of(stream).message.c_str(); },
            [](ArrowArrayStream* stream) {
              delete &Stream::of(stream);
              stream->release = nullptr;
            },
            new Stream{is_batched ? dataset : dataset | ragged_batch(options.batch_size), own,
                       exporter}};
  });
}

}  // namespace feedmill
