#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "elements.h"
#include "feedmill/engine/dataset.h"

namespace feedmill::python {
namespace {

/// An Iterator that never waits while it holds the GIL, which its workers may need.
class PythonIterator {
 public:
  PythonIterator() = default;
  PythonIterator(const PythonIterator&) = delete;
  PythonIterator& operator=(const PythonIterator&) = delete;
  ~PythonIterator() { replace(nullptr); }

  void start(const Dataset& dataset, std::optional<uint64_t> epoch,
             const std::optional<nb::bytes>& state, bool peek, int64_t offset, int64_t step,
             bool trace) {
    IteratorOptions options{.epoch = epoch,
                            .peek = peek,
                            .exclusive_memory = true,
                            .patience = kPatience,
                            .stride = {offset, step},
                            .trace = trace};
    if (state) options.state = *text_of(*state);
    replace(std::make_shared<Iterator>(dataset, options));
  }

  nb::object next() {
    // Another thread may come here while this one converts.
    std::unique_ptr<Element> element = spare_ ? std::move(spare_) : std::make_unique<Element>();
    while (true) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      const std::optional<NoValue> reason = started()->try_read_into(*element);
      if (!reason) break;
      if (reason == NoValue::end) {
        warn_of_skipped_errors();
        throw nb::stop_iteration();
      }
      use_without_gil(&Iterator::wait);
    }
    nb::object result = from_element(*element, {.owns_memory = true});
    if (element->nbytes() <= kSmallAllocation) spare_ = std::move(element);
    return result;
  }

  uint64_t epoch() const { return started()->epoch(); }

  nb::bytes save() const {
    const std::string state = started()->save();
    return nb::bytes(state.data(), state.size());
  }

  Stats stats() const { return started()->stats(); }

  void close() {
    spare_.reset();
    use_without_gil(&Iterator::close);
  }

 private:
  const std::shared_ptr<Iterator>& started() const {
    if (!iterator_) throw argument_error("the iterator has not been started");
    return iterator_;
  }

  void warn_of_skipped_errors() {
    if (std::exchange(has_ended_, true)) return;
    for (const StageStats& stage : stats().stages) {
      if (stage.skipped_errors == 0) continue;
      if (PyErr_WarnFormat(
              PyExc_RuntimeWarning, 1, "ignore_errors skipped %lld elements. The first: %s",
              static_cast<long long>(stage.skipped_errors), stage.first_skipped_error.c_str()) < 0)
        throw nb::python_error();
    }
  }

  /// Another thread may replace the iterator meanwhile, which leaves this one to destroy it.
  void use_without_gil(void (Iterator::*method)()) {
    std::shared_ptr<Iterator> held = started();
    without_gil([&] { (*std::exchange(held, nullptr).*method)(); });
  }

  void replace(std::shared_ptr<Iterator> other) {
    std::swap(iterator_, other);
    has_ended_ = false;
    spare_.reset();
    if (other) without_gil([&] { other.reset(); });
  }

  std::shared_ptr<Iterator> iterator_;
  std::unique_ptr<Element> spare_;  // A small one, since the next is then far quicker to read.
  bool has_ended_ = false;
};

}  // namespace

void bind_iterator(nb::module_& module) {
  const auto decoded = [](const std::string& text) {
    return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
  };
  nb::class_<StageStats>(module, "StageStats",
                         "What one operator has done, with what it has read ahead.")
      .def_ro("name", &StageStats::name)
      .def_ro("rows", &StageStats::rows)
      .def_ro("bytes", &StageStats::bytes)
      .def_ro("cpu_seconds", &StageStats::cpu_seconds)
      .def_ro("serial_seconds", &StageStats::serial_seconds)
      .def_ro("wait_seconds", &StageStats::wait_seconds)
      .def_ro("skipped_errors", &StageStats::skipped_errors)
      .def_prop_ro("_spans", [](const StageStats& self) {
        nb::list spans;
        for (const Span& span : self.spans)
          spans.append(nb::make_tuple(span.thread, span.start, span.length));
        return spans;
      });
  nb::class_<Stats>(module, "Stats", "Where an iterator's time has gone. Print it.")
      .def_ro("stages", &Stats::stages, nb::rv_policy::copy)
      .def_ro("seconds", &Stats::seconds)
      .def_ro("consumer_wait_seconds", &Stats::consumer_wait_seconds)
      .def_prop_ro("bottleneck", &Stats::bottleneck)
      .def("__repr__", [=](const Stats& self) { return decoded(self.to_string()); });
  nb::class_<PythonIterator>(module, "Iterator")
      .def(nb::init<>())
      .def("_start", &PythonIterator::start)
      .def("__next__", &PythonIterator::next)
      .def_prop_ro("epoch", &PythonIterator::epoch, "The epoch that this iterator reads, from 0.")
      .def("save", &PythonIterator::save,
           "Bytes for iterator(state=) that say what has been received.")
      .def("stats", &PythonIterator::stats,
           "Each stage's rows, bytes and time, and the bottleneck.")
      .def("close", &PythonIterator::close, "Stops all work. The state can still be saved.");
}

}  // namespace feedmill::python
