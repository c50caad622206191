// Files of records, through their datasets. The first byte chooses the options.

#include <filesystem>
#include <protozero/pbf_reader.hpp>

#include "feedmill/io/compressed_file.h"
#include "feedmill/serialization/envelope.h"
#include "feedmill/serialization/tfrecord.h"
#include "harness.h"

namespace fuzz {
namespace {

using fm::DType;
using namespace std::string_literals;

Inputs with_options(const Inputs& texts) {
  Inputs seeds;
  for (const std::string& text : texts) {
    for (const char options : "\1\2\4\x08\x10\x20\x40\x82") seeds.push_back(options + text);
  }
  return seeds;
}

/// Half of the inputs are framed first, since no mutation keeps a checksum right.
void read_tfrecords(std::string_view bytes) {
  const uint8_t options = take_byte(bytes);
  std::string file(options % 2 == 0 ? bytes : "");
  const Inputs parts = parts_of(bytes);
  for (size_t i = 0; options % 2 == 1 && i < parts.size(); ++i) {
    if (i + 1 < parts.size()) fm::append_tfrecord(parts[i], file);
    if (i + 1 < parts.size() || parts[i].size() < 8) continue;
    // The last part is a length that gets its checksum, and then anything.
    std::string framed;
    fm::append_tfrecord(parts[i].substr(0, 8), framed);
    file += framed.substr(12) + parts[i].substr(8);
  }
  const std::string path = written("records", file);
  drain((options & 2) == 0 ? fm::TFRecordDataset(path)
                           : fm::FixedLengthRecordDataset(path, 1 + options / 4 % 8,
                                                          {options / 32 % 4, options / 128}));
}

const Target tfrecord("tfrecord", read_tfrecords, [] {
  std::string records;
  for (const char* record : {"one", "", "three three three"}) fm::append_tfrecord(record, records);
  Inputs seeds = {fmt::format("\1a{0}bc{0}\3{1}xyz", kSeparator, std::string(7, '\0'))};
  for (const char* name : {"", "gzip", "zlib", "zstd"}) {
    fm::CompressedFile file(scratch_path("seed"), fm::compression_named(name));
    file.append({records, fm::compression_named(name)});
    file.finish().put_in_place();
    const std::string bytes = contents_of(scratch_path("seed"));
    seeds.insert(seeds.end(), {'\0' + bytes, ('\0' + bytes).append(bytes), '\2' + bytes});
  }
  return seeds;
});

void read_csv(std::string_view bytes) {
  const uint8_t choice = take_byte(bytes);
  fm::CsvOptions options{.header = (choice & 1) == 0, .use_quote_delim = (choice & 2) == 0};
  if ((choice & 4) != 0)
    options.columns = {
        {"b", DType::float32}, {"a", DType::int32}, {"c", fm::io::VarLenFeature(DType::string)}};
  if ((choice & 8) != 0)
    options.defaults = {{"a", fm::Tensor::scalar<int64_t>(0)}}, options.na_values = {"NA"};
  if ((choice & 16) != 0) options.decimal = ',';
  if ((choice & 32) != 0) options.field_delim = ' ';
  if ((choice & 64) != 0) options.skip_rows = 1;
  if ((choice & 128) != 0) options.max_line_bytes = 40;
  Inputs paths;
  for (const std::string& part : parts_of(bytes))
    paths.push_back(written(std::to_string(paths.size() % 2), part));
  paths.resize(std::min<size_t>(paths.size(), 2));
  drain(fm::CsvDataset(paths, options));
}

const Target csv("csv", read_csv, [] {
  return with_options({"a,b,c\n1,2.5,x\n-3,1e9,\"y,\"\"\r\nz\"\n,NA,\n",
                       "\xef\xbb\xbfTitle;;\r\n\r\na;b;c\r\n1.000;2,5;true\r\n7;-0,25;false\r\n",
                       fmt::format("sep=|\na|b|c\n1|2|3{}c\tb\ta\r4\t5\t6\r", kSeparator),
                       "a b c\n1 2 \"x y\"\n"});
});

void read_libsvm(std::string_view bytes) {
  const uint8_t choice = take_byte(bytes);
  fm::LibsvmOptions options{.dtype = (choice & 1) == 0 ? DType::float32 : DType::float64};
  if ((choice & 2) != 0) options.num_features = 100;
  if ((choice & 4) != 0) options.multilabel = (choice & 8) != 0;
  drain(fm::LibsvmDataset(written("lines", bytes), options));
}

const Target libsvm("libsvm", read_libsvm, [] {
  return with_options(
      {"+1 1:0.5 7:-2e3 # note\n-1 3:1\t2:0.12345678901\r\n", "1,2 qid:7 0:1\n qid:8 99:inf\n"});
});

void read_lines(std::string_view bytes) {
  const uint8_t choice = take_byte(bytes);
  const std::string path = written("lines", bytes);
  const std::string encoding = std::array{"", "utf-16", "cp1255", "shift_jis"}[choice / 64];
  if ((choice & 1) != 0) return drain(fm::TextLineDataset(path, {encoding}));
  fm::JsonLinesOptions options{.encoding = encoding};
  if ((choice & 2) != 0) options.columns.emplace_back("a", DType::int32);
  if ((choice & 4) != 0) options.columns.emplace_back("b", fm::io::VarLenFeature(DType::float32));
  if ((choice & 8) != 0)
    options.columns.emplace_back("c", fm::io::FixedLenFeature({2, 1}, DType::string));
  if ((choice & 16) != 0) options.defaults = {{"a", fm::Tensor::scalar<int64_t>(0)}};
  drain(fm::JsonLinesDataset(path, options));
}

const Target json_lines("json_lines", read_lines, [] {
  return with_options({R"({"a": 1, "b": [0.5, NaN], "c": [["x"], ["\u00e9"]], "o": [{"p": true}]})"
                       "\n\n"
                       R"({"o": [], "a": null, "b": null, "c": [["y"], ["z"]]})"
                       "\r\n"});
});

/// Files whose stored index the input replaces, after the subject that ties it to its file.
struct Indexed {
  Indexed(const std::string& name, const std::string& bytes,
          std::function<fm::Dataset(std::string)> open)
      : open([path = written(name, bytes), open = std::move(open)] { return open(path); }) {
    const std::string folder = scratch_path("feedmill/indexes");
    std::filesystem::remove_all(folder);
    this->open().cardinality();
    location = "feedmill/indexes" / std::filesystem::directory_iterator(folder)->path().filename();
    const std::string stored = contents_of(scratch_path(location));
    protozero::pbf_reader message(stored.data() + 5, stored.size() - 13);
    message.next();
    message.skip();
    body = message.data().to_string();
    head = stored.substr(0, stored.size() - 8 - body.size());
  }

  std::function<fm::Dataset()> open;
  std::string location;
  std::string head;
  std::string body;
};

const std::vector<Indexed>& indexed_files() {
  static const std::vector<Indexed> files = [] {
    std::string records;
    for (const char* record : {"one", "", "three"}) fm::append_tfrecord(record, records);
    return std::vector<Indexed>{
        {"a", records, [](std::string path) { return fm::TFRecordDataset(std::move(path)); }},
        {"b", "x,y\n1,\"a\nb\"\n\n2,c\n3,d",
         [](std::string path) { return fm::CsvDataset(std::move(path)); }},
        {"c", "{\"x\": 1}\n\n{\"x\": 2}\n",
         [](std::string path) { return fm::JsonLinesDataset(std::move(path)); }},
        {"d", "1 2:3 4:5\n0 1:1\n",
         [](std::string path) { return fm::LibsvmDataset(std::move(path)); }},
        {"e", "a\r\n\nb", [](std::string path) { return fm::TextLineDataset(std::move(path)); }}};
  }();
  return files;
}

void read_by_index(std::string_view bytes) {
  const Indexed& file = indexed_files()[take_byte(bytes) % indexed_files().size()];
  written(file.location, fm::Envelope::sealed(file.head + std::string(bytes)));
  drain(file.open() | fm::shuffle({.seed = 1}));
}

const Target offset_index("offset_index", read_by_index, [] {
  Inputs seeds;
  for (const Indexed& file : indexed_files())
    seeds.push_back(static_cast<char>(seeds.size()) + file.body);
  return seeds;
});

}  // namespace
}  // namespace fuzz
