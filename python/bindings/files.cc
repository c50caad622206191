// The readers and the writer of files. Python has checked the plain arguments.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "features.h"
#include "feedmill/io/errand.h"
#include "feedmill/io/open_input.h"
#include "feedmill/io/paths.h"
#include "feedmill/sources/csv_dataset.h"
#include "feedmill/sources/fixed_length_record_dataset.h"
#include "feedmill/sources/json_lines_dataset.h"
#include "feedmill/sources/libsvm_dataset.h"
#include "feedmill/sources/text_line_dataset.h"
#include "feedmill/sources/tfrecord_dataset.h"
#include "feedmill/transforms/write_tfrecord.h"
#include "remote.h"

namespace feedmill::python {
namespace {

using Int = std::optional<int64_t>;
using Names = std::vector<std::string>;

/// The files to read, and how.
struct Reading {
  Filenames files;
  ReadOptions options;
};

nb::list from_paths(const Names& paths) {
  nb::list names;
  for (const std::string& path : paths) names.append(nb::bytes(path.data(), path.size()));
  return names;
}

CsvOptions to_csv_options(const nb::kwargs& given) {
  const auto get = [&]<class T>(const char* name, T& field) { field = nb::cast<T>(given[name]); };
  CsvOptions options{.columns = to_features(given["columns"]),
                     .defaults = to_defaults(given["defaults"])};
  get("header", options.header);
  get("column_names", options.column_names);
  get("field_delim", options.field_delim);
  get("na_values", options.na_values);
  get("decimal", options.decimal);
  get("skip_rows", options.skip_rows);
  get("encoding", options.encoding);
  get("use_quote_delim", options.use_quote_delim);
  get("max_line_bytes", options.max_line_bytes);
  return options;
}

}  // namespace

void bind_files(nb::module_& module) {
  const auto any = nb::arg().none();
  module.attr("MAX_LINE_BYTES") = kDefaultMaxLineBytes;
  module.attr("MAX_RECORD_BYTES") = kDefaultMaxRecordBytes;
  nb::class_<Reading>(module, "Reading")
      .def("__init__",
           [](Reading* self, Any files, int64_t parallel, const Remote& remote) {
             new (self) Reading{nb::isinstance<Dataset>(files) ? Filenames(nb::cast<Dataset>(files))
                                                               : to_paths(files),
                                {parallel, remote.file_system}};
           })
      .def("text_lines",
           [](const Reading& self, const std::string& encoding, int64_t limit) {
             return TextLineDataset(self.files, {encoding, limit}, self.options);
           })
      .def("tfrecords",
           [](const Reading& self, int64_t limit) {
             return TFRecordDataset(self.files, {limit}, self.options);
           })
      .def("fixed_length",
           [](const Reading& self, int64_t size, int64_t header, int64_t footer, bool is_plain) {
             return FixedLengthRecordDataset(self.files, size, {header, footer, is_plain},
                                             self.options);
           })
      .def("csv",
           [](const Reading& self, const nb::kwargs& options) {
             return CsvDataset(self.files, to_csv_options(options), self.options);
           })
      .def("json_lines",
           [](const Reading& self, Any columns, Any defaults, const std::string& encoding,
              int64_t limit) {
             return JsonLinesDataset(self.files,
                                     {to_features(columns), to_defaults(defaults), encoding, limit},
                                     self.options);
           })
      .def(
          "libsvm",
          [](const Reading& self, Int size, std::optional<bool> multilabel, DType dtype,
             const std::string& encoding, int64_t limit) {
            return LibsvmDataset(self.files, {size, multilabel, dtype, encoding, limit},
                                 self.options);
          },
          any, any, any, any, any);
  module.def("head_of", [](const nb::bytes& name) {
    const std::string path(*text_of(name));
    const auto [compression, head] = with_path(path, [&] {
      return result_of_errand([path](const std::stop_token& stop) {
        Input input = open_input(path, {.is_plain = is_plain_tfrecord}, stop);
        return std::pair(input.compression,
                         std::string(RecordReader(std::move(input.content)).peek(1 << 16)));
      });
    });
    return nb::make_tuple(std::string(compression), nb::bytes(head.data(), head.size()),
                          starts_like_tfrecord(head));
  });
  module.def("expand_paths", [](Any patterns, const Remote& remote) {
    return from_paths(expand_paths(to_paths(patterns), remote.file_system));
  });
  module.def("shard_paths", [](const nb::bytes& path, int64_t shards) {
    return from_paths(shard_paths(std::string(*text_of(path)), shards));
  });
  module.def(
      "writing_tfrecord",
      [](const Dataset& dataset, const nb::bytes& path, int64_t shards,
         const std::optional<std::string>& compression) {
        return writing_tfrecord(dataset, std::string(*text_of(path)), {shards, compression});
      },
      any, any, any, any);
}

}  // namespace feedmill::python
