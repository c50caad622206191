#include "remote.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include <system_error>

#include "arrays.h"
#include "bindings.h"
#include "feedmill/io/errand.h"
#include "feedmill/io/local_file.h"
#include "feedmill/io/remote_stream.h"

namespace feedmill::python {
namespace {

/// The bytes of a `bytes`, which it keeps alive.
class BytesStream : public InputStream {
 public:
  explicit BytesStream(nb::object bytes)
      : rest_(*text_of(bytes)), owner_(share(std::move(bytes))) {}

  int64_t read(std::span<char> into) override {
    const size_t count = rest_.copy(into.data(), into.size());
    rest_.remove_prefix(count);
    return static_cast<int64_t>(count);
  }

 private:
  std::string_view rest_;
  SharedObject owner_;
};

/// `_remote.Fsspec` raises DataErrors, and else only what the host is short of.
void call_file_system(const std::function<void()>& calls) {
  call_package([&] {
    try {
      calls();
    } catch (const nb::python_error& error) {
      if (error.matches(PyExc_MemoryError)) throw std::bad_alloc();
      int code = 0;
      if (!nb::try_cast(nb::getattr(error.value(), "errno", nb::none()), code)) throw;
      throw_if_exhausted(code, "a URL");
      throw std::system_error(code, std::generic_category(), "cannot read a URL");
    }
  });
}

/// An object with the methods of `_remote.Fsspec`.
class PythonFileSystem : public FileSystem {
 public:
  explicit PythonFileSystem(nb::object own) : own_(share(std::move(own))) {}

  std::vector<std::string> matching(const std::string& pattern) const override {
    std::vector<std::string> urls;
    call_file_system([&] { urls = to_paths(nb::handle(own_.get()).attr("matching")(pattern)); });
    return urls;
  }

  RemotePart request(const std::string& url, int64_t begin, int64_t end,
                     const std::stop_token& /*stop*/) const override {
    constexpr int64_t kFirstBytes = 4 << 20;
    RemotePart part{
        .body = nullptr, .begin = begin, .end = 0, .size = 0, .version = {}, .has_ranges = true};
    call_file_system([&] {
      const nb::object answer =
          nb::handle(own_.get())
              .attr("fetch")(url, begin, end == kNoLimit ? begin + kFirstBytes : end);
      part.end = begin + static_cast<int64_t>(nb::len(nb::object(answer[0])));
      part.size = nb::cast<int64_t>(answer[1]);
      part.version = nb::cast<std::string>(answer[2]);
      part.body = std::make_unique<BytesStream>(answer[0]);
    });
    if (part.end == begin && begin < part.size) throw Interruption("the response is empty");
    return part;
  }

 private:
  SharedObject own_;
};

/// Lets other threads run while the main one waits, and shows that it does.
void look_on(const Errand& errand, const std::function<bool()>& is_done) {
  if (!holds_gil()) {
    while (!is_done()) {
    }
    return;
  }
  nb::object progress;
  const auto finish = [&] {
    if (progress.is_valid()) progress.attr("close")();
  };
  for (bool has_ended = false; without_gil([&] { has_ended = is_done(); }), !has_ended;) {
    if (PyErr_CheckSignals() != 0) {
      nb::python_error interrupt;
      finish();
      throw std::move(interrupt);
    }
    if (errand.task.empty()) continue;
    if (!progress.is_valid()) progress = package().progress(errand.task);
    progress.attr("show_bytes")(errand.done_bytes.load(), errand.total_bytes);
  }
  finish();
}

nb::bytes read_range(const RemoteFile& file, int64_t begin, int64_t end) {
  const std::string bytes = result_of_errand([=](const std::stop_token& stop) {
    RemoteFile own = file;
    return open_remote(own, begin, end, stop)->read_to_end();
  });
  return nb::bytes(bytes.data(), bytes.size());
}

}  // namespace

std::vector<std::string> to_paths(nb::handle paths) {
  std::vector<std::string> names;
  for (const nb::handle path : paths) names.emplace_back(*text_of(path));
  return names;
}

void call_package(const std::function<void()>& calls) {
  const auto guarded = [&] {
    try {
      park_on_exit(calls);
    } catch (const nb::python_error& error) {
      if (!error.matches(package().data_error)) throw PythonError(error);
      throw Error(
          error.matches(package().missing_file_error) ? ErrorKind::missing_file : ErrorKind::data,
          nb::bytes(nb::str(error.value()).attr("encode")("utf-8", "backslashreplace")).c_str());
    }
  };
  holds_gil() ? guarded() : with_gil(guarded);
}

void bind_remote(nb::module_& module) {
  set_onlooker(look_on);
  nb::class_<Remote>(module, "Remote")
      .def(nb::init<>())
      .def_static("http",
                  [](const std::map<std::string, std::string>& headers, double timeout,
                     int64_t retries, const nb::bytes& ca_file) {
                    return Remote{http_file_system(
                        {headers, timeout, retries, std::string(*text_of(ca_file))})};
                  })
      .def_static(
          "python",
          [](nb::object own) { return Remote{std::make_shared<PythonFileSystem>(std::move(own))}; })
      .def("set_as_fallback",
           [](const Remote& self) { set_fallback_file_system(self.file_system); });
  nb::class_<RemoteFile>(module, "RemoteFile")
      .def("__init__",
           [](RemoteFile* self, const std::string& url, const Remote& remote) {
             new (self) RemoteFile(probe_remote(url, remote.file_system));
           })
      .def_ro("size", &RemoteFile::size)
      .def("read", read_range);
  module.def("is_url", [](const nb::bytes& path) { return is_url(*text_of(path)); });
  module.def("printable", [](const nb::bytes& path) {
    const std::string text = printable(std::string(*text_of(path)));
    return checked(PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
  });
}

}  // namespace feedmill::python
