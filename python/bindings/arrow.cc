// Arrow's PyCapsule interface.

#include "arrow.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "features.h"
#include "feedmill/sources/from_arrow.h"
#include "feedmill/transforms/to_arrow.h"
#include "remote.h"

namespace feedmill::python {
namespace {

constexpr const char* kSchemaCapsule = "arrow_schema";
constexpr const char* kArrayCapsule = "arrow_array";
constexpr const char* kStreamCapsule = "arrow_array_stream";

template <class T>
T& in_capsule(nb::handle capsule, const char* name) {
  void* pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  return pointer != nullptr ? *static_cast<T*>(pointer) : throw nb::python_error();
}

/// Releasing may take the GIL, which no worker must wait for while it holds a lock.
template <class T>
std::shared_ptr<const T> kept_for_python(const std::shared_ptr<const T>& object) {
  return {released_with_gil(object), object.get()};
}

/// Moves the struct out of its capsule, which can be done once.
template <class T>
std::shared_ptr<const T> taken_from(nb::handle capsule, const char* name) {
  T& source = in_capsule<T>(capsule, name);
  if (source.release == nullptr) throw argument_error("the {} has been released", name);
  return kept_for_python<T>(take_arrow(source));
}

ArrowBatch batch_of(nb::handle object) {
  const nb::object capsules = object.attr("__arrow_c_array__")();
  return {taken_from<ArrowSchema>(capsules[0], kSchemaCapsule),
          taken_from<ArrowArray>(capsules[1], kArrayCapsule)};
}

/// Its reader must be called without the GIL.
ArrowStream stream_of(nb::handle object) {
  if (!nb::hasattr(object, "__arrow_c_stream__")) {
    const ArrowBatch batch = batch_of(object);
    return {batch.schema,
            [rest = std::optional(batch)]() mutable { return std::exchange(rest, std::nullopt); }};
  }
  const nb::object capsule = object.attr("__arrow_c_stream__")();
  const auto stream = kept_for_python(std::make_shared<const ArrowStream>(
      ArrowStream::of(in_capsule<ArrowArrayStream>(capsule, kStreamCapsule))));
  const auto schema = kept_for_python(stream->schema);
  return {schema, [stream, schema] {
            std::optional<ArrowBatch> batch;
            park_on_exit([&] { batch = stream->next(); });
            return batch ? std::optional(ArrowBatch{schema, kept_for_python(batch->array)}) : batch;
          }};
}

/// `open(part, first, fields)` gives the row that it starts at, and a stream or an iterator of
/// batches.
ArrowReader open_part(const SharedObject& open, int64_t part, int64_t& first,
                      const std::vector<std::string>& fields) {
  ArrowReader reader;
  call_package([&] {
    const nb::object opened = nb::handle(open.get())(part, first, fields);
    first = nb::cast<int64_t>(opened[0]);
    if (nb::hasattr(opened[1], "__arrow_c_stream__"))
      return void(reader = stream_of(opened[1]).next);
    reader = [batches = share(nb::iter(opened[1]))] {
      std::optional<ArrowBatch> batch;
      call_package([&] {
        PyObject* next = nullptr;
        park_on_exit([&] { next = PyIter_Next(batches.get()); });
        if (next != nullptr || PyErr_Occurred() != nullptr) batch = batch_of(checked(next));
      });
      return batch;
    };
  });
  return reader;
}

/// `count(enough)` gives the number of rows, or any number from `enough` on.
Count count_by(const SharedObject& count) {
  return Count::deferred([count](const Count::Question& question) {
    int64_t rows = 0;
    call_package([&] { rows = nb::cast<int64_t>(nb::handle(count.get())(question.enough)); });
    return rows < question.enough ? rows : question.enough + question.assumed_rest;
  });
}

/// The GIL, on a thread that may have it already. nanobind's guard aborts if Python exits
/// meanwhile.
class HeldGil {
 public:
  HeldGil() {
    if (Py_IsInitialized() == 0) throw argument_error("Python is exiting");
    park_on_exit([this] { outer_ = PyGILState_Ensure(); });
  }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() { PyGILState_Release(outer_); }

 private:
  PyGILState_STATE outer_{};
};

/// Takes the exception that is set, and raises it when the main thread next runs Python code.
void raise_later() {
  auto error = std::make_unique<nb::python_error>();
  const auto raise = [](void* pointer) {
    std::unique_ptr<nb::python_error>(static_cast<nb::python_error*>(pointer))->restore();
    return -1;
  };
  if (Py_AddPendingCall(raise, error.get()) == 0) std::ignore = error.release();
}

/// Whoever reads the stream may or may not hold the GIL, and can only be given a message.
std::optional<Element> next_for_arrow(Iterator& iterator) {
  while (true) {
    try {
      Element element;
      const std::optional<NoValue> reason = iterator.try_read_into(element);
      if (!reason) return element;
      if (reason == NoValue::end) return std::nullopt;
    } catch (const PythonError& error) {
      const HeldGil gil;
      throw data_error("{}", error.describe());
    }
    holds_gil() ? without_gil([&] { iterator.wait(); }) : iterator.wait();
    const HeldGil gil;
    if (PyErr_CheckSignals() == 0) continue;
    raise_later();
    throw data_error("reading was interrupted");
  }
}

nb::capsule stream_capsule(const Dataset& dataset, nb::object owner, std::optional<bool> is_batched,
                           int64_t batch_size, bool as_text) {
  const auto next = [owner = share(std::move(owner))](Iterator& iterator) {
    return next_for_arrow(iterator);
  };
  auto* stream = new ArrowArrayStream(
      to_arrow(dataset, {is_batched, batch_size, as_text, {.patience = kPatience}, next}));
  return {stream, kStreamCapsule, [](void* pointer) noexcept {
            const std::unique_ptr<ArrowArrayStream> own(static_cast<ArrowArrayStream*>(pointer));
            take_arrow(*own);
          }};
}

}  // namespace

Element arrow_element(nb::handle object) {
  const ArrowStream stream = stream_of(object);
  Element element;
  without_gil([&] { element = element_from_arrow(stream); });
  return element;
}

void bind_arrow(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("arrow_table", [](Any table, Any columns, Any defaults) {
    const ArrowStream stream = stream_of(table);
    const ArrowOptions options{to_features(columns), to_defaults(defaults)};
    std::optional<Dataset> dataset;
    without_gil([&] { dataset = from_arrow(stream, options); });
    return *dataset;
  });
  module.def(
      "arrow_source",
      [](const std::string& name, Any schema, nb::object open, Any files, const Remote& remote,
         nb::object count, Any columns, Any defaults) {
        const nb::object capsule = schema.attr("__arrow_c_schema__")();
        return from_arrow(
            {name, taken_from<ArrowSchema>(capsule, kSchemaCapsule),
             std::bind_front(open_part, share(std::move(open))), to_paths(files),
             remote.file_system, count.is_none() ? Count() : count_by(share(std::move(count)))},
            {to_features(columns), to_defaults(defaults)});
      },
      any, any, any, any, any, any, any, any);
  module.def("arrow_stream", [](nb::object open, Any first, Any columns, Any defaults) {
    // The stream that tells the schema serves the first pass.
    const ArrowStream stream = stream_of(first);
    const auto unused = std::make_shared<std::atomic<bool>>(true);
    const auto open_stream = [=, open = share(std::move(open))](
                                 int64_t part, int64_t& row,
                                 const std::vector<std::string>& fields) {
      row = 0;
      return unused->exchange(false) ? stream.next : open_part(open, part, row, fields);
    };
    return from_arrow({.schema = stream.schema, .open = open_stream},
                      {to_features(columns), to_defaults(defaults)});
  });
  module.def("to_arrow", stream_capsule, any, any, any, any, any);
}

}  // namespace feedmill::python
