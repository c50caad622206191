// Times one reference workload from C++: workloads NAME DATA_DIR RAW_DIR. Prints rows a second.
// compare.py runs it, after writing the NumPy inputs to RAW_DIR as bare arrays.

#include <feedmill/feedmill.h>
#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>

namespace fm = feedmill;
using std::filesystem::path;

namespace {

struct Workload {
  int64_t rows;
  fm::Dataset batches;
};

fm::Tensor read_array(const path& file, fm::DType dtype, const fm::Shape& inner = {}) {
  auto values =
      fm::Array::allocate(dtype, static_cast<int64_t>(file_size(file)) / item_size(dtype));
  std::ifstream(file, std::ios::binary).read(values.mutable_data<char>(), values.nbytes());
  return {values, fm::Shape{values.size() / fm::element_count(inner)} + inner};
}

fm::Dataset sparse_slices(const path& raw) {
  return fm::from_tensor_slices(fm::SparseTensor(
      read_array(raw / "indices", fm::DType::int64, {2}),
      read_array(raw / "values", fm::DType::float32),
      fm::Shape(read_array(raw / "dense_shape", fm::DType::int64).span<int64_t>())));
}

fm::Expr with_controls(const fm::Expr& ids) {
  return fm::pad_along_dimension(ids, {.left_pad = std::vector{1}, .right_pad = std::vector{2}});
}

Workload sparse_rows(const path& /*data*/, const path& raw) {
  const fm::Dataset rows = sparse_slices(raw);
  return {rows.cardinality(),
          rows | fm::shuffle() | fm::map(fm::math::log1p(fm::element())) | fm::batch(1024)};
}

Workload sparse_serialized(const path& /*data*/, const path& raw) {
  const fm::Dataset rows = sparse_slices(raw);
  return {rows.cardinality(),
          rows | fm::map(fm::io::serialize_sparse(fm::element())) |
              fm::shuffle({.buffer_size = 10'000}) | fm::batch(1024) |
              fm::map(fm::io::deserialize_many_sparse(fm::element(), fm::DType::float32)) |
              fm::with_options({.optimize = false})};
}

Workload padded_tokens(const path& /*data*/, const path& raw) {
  const fm::Dataset rows = fm::from_tensor_slices(
      fm::RaggedTensor::from_row_splits(read_array(raw / "tokens", fm::DType::int32),
                                        read_array(raw / "row_splits", fm::DType::int64)));
  return {rows.cardinality(),
          rows | fm::shuffle() | fm::map(with_controls(fm::element())) | fm::padded_batch(256)};
}

fm::Features click_features(const fm::Feature& label, const fm::Feature& dense,
                            const fm::Feature& ids) {
  fm::Features features = {{"label", label}};
  for (int i = 0; i < 13; ++i) features.emplace_back(fmt::format("d{}", i), dense);
  for (int i = 0; i < 26; ++i) features.emplace_back(fmt::format("c{}", i), ids);
  return features;
}

Workload clicks_csv(const path& data, const path& /*raw*/) {
  const fm::Dataset rows =
      fm::CsvDataset({data / "clicks.csv"},
                     {click_features(fm::DType::int64, fm::DType::float32, fm::DType::int64)});
  return {fm::read_lines(data / "clicks.csv").size() - 1, rows | fm::batch(4096)};
}

Workload click_records(const path& data, const std::string& pattern) {
  const fm::Features features = click_features(fm::io::FixedLenFeature({}, fm::DType::int64),
                                               fm::io::FixedLenFeature({}, fm::DType::float32),
                                               fm::io::VarLenFeature(fm::DType::int64));
  return {clicks_csv(data, {}).rows,
          fm::TFRecordDataset({data / pattern}) | fm::shuffle({.buffer_size = 10'000}) |
              fm::map(fm::io::parse_example(fm::element(), features)) | fm::batch(4096)};
}

Workload clicks_tfrecord(const path& data, const path& /*raw*/) {
  return click_records(data, "clicks-*.tfrecord");
}

Workload clicks_gzip(const path& data, const path& /*raw*/) {
  return click_records(data, "clicks-*.tfrecord.gz");
}

Workload text_lines(const path& data, const path& /*raw*/) {
  const auto vocabulary = fm::Vocabulary::from_file(
      data / "vocab.txt", {.first_id = 4, .default_id = 3, .dtype = fm::DType::int32});
  const fm::Expr ids = vocabulary.lookup(fm::strings::split(fm::element()));
  return {fm::read_lines(data / "glosses.txt").size(),
          fm::TextLineDataset({data / "glosses.txt"}) | fm::shuffle({.buffer_size = 10'000}) |
              fm::map(with_controls(ids)) | fm::padded_batch(256)};
}

Workload dense_images(const path& /*data*/, const path& raw) {
  const fm::Dataset images =
      fm::from_tensor_slices(read_array(raw / "images", fm::DType::uint8, {32, 32, 3}));
  return {images.cardinality(),
          images | fm::shuffle() |
              fm::map(fm::cast(fm::element(), fm::DType::float32) / 255 - 0.5) | fm::batch(256)};
}

/// The best whole epoch, start-up included, of as many as fit in three seconds (two at least).
double rows_per_second(const Workload& workload) {
  using Seconds = std::chrono::duration<double>;
  Seconds best = Seconds::max();
  Seconds total(0);
  for (int epoch = 0; epoch < 2 || total < Seconds(3); ++epoch) {
    const auto start = std::chrono::steady_clock::now();
    for (fm::Iterator batches = workload.batches.iterator(); batches.next();) {
    }
    const Seconds elapsed = std::chrono::steady_clock::now() - start;
    best = std::min(best, elapsed);
    total += elapsed;
  }
  return static_cast<double>(workload.rows) / best.count();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, Workload (*)(const path&, const path&)> workloads = {
      {"sparse_rows", sparse_rows},     {"sparse_serialized", sparse_serialized},
      {"padded_tokens", padded_tokens}, {"clicks_tfrecord", clicks_tfrecord},
      {"clicks_gzip", clicks_gzip},     {"clicks_csv", clicks_csv},
      {"text_lines", text_lines},       {"dense_images", dense_images}};
  if (argc != 4 || !workloads.contains(argv[1])) {
    fmt::print(stderr, "usage: workloads NAME DATA_DIR RAW_DIR\n");
    return 2;
  }
  fmt::print("{:.0f}\n", rows_per_second(workloads.at(argv[1])(argv[2], argv[3])));
}
