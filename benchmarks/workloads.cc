// The reference workloads: workloads [FLAGS] DATA_DIR RAW_DIR.
// compare.py runs this, after writing the NumPy inputs to RAW_DIR as bare arrays.

#include <feedmill/feedmill.h>
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "timing.h"

namespace fm = feedmill;
using std::filesystem::path;

namespace {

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

fm::Dataset sparse_rows(const path& /*data*/, const path& raw) {
  const fm::Dataset rows = sparse_slices(raw);
  return rows | fm::shuffle() | fm::map(fm::math::log1p(fm::element())) | fm::batch(1024);
}

fm::Dataset sparse_serialized(const path& /*data*/, const path& raw) {
  const fm::Dataset rows = sparse_slices(raw);
  return rows | fm::map(fm::io::serialize_sparse(fm::element())) |
         fm::shuffle({.buffer_size = 10'000}) | fm::batch(1024) |
         fm::map(fm::io::deserialize_many_sparse(fm::element(), fm::DType::float32)) |
         fm::with_options({.optimize = false});
}

fm::Dataset padded_tokens(const path& /*data*/, const path& raw) {
  const fm::Dataset rows = fm::from_tensor_slices(
      fm::RaggedTensor::from_row_splits(read_array(raw / "tokens", fm::DType::int32),
                                        read_array(raw / "row_splits", fm::DType::int64)));
  return rows | fm::shuffle() | fm::map(with_controls(fm::element())) | fm::padded_batch(256);
}

fm::Features click_features(const fm::Feature& label, const fm::Feature& dense,
                            const fm::Feature& ids) {
  fm::Features features = {{"label", label}};
  for (int i = 0; i < 13; ++i) features.emplace_back(fmt::format("d{}", i), dense);
  for (int i = 0; i < 26; ++i) features.emplace_back(fmt::format("c{}", i), ids);
  return features;
}

fm::Dataset clicks_csv(const path& data, const path& /*raw*/) {
  const fm::Dataset rows =
      fm::CsvDataset({data / "clicks.csv"},
                     {click_features(fm::DType::int64, fm::DType::float32, fm::DType::int64)});
  return rows | fm::batch(4096);
}

fm::Dataset click_records(const path& data, const std::string& pattern) {
  const fm::Features features = click_features(fm::io::FixedLenFeature({}, fm::DType::int64),
                                               fm::io::FixedLenFeature({}, fm::DType::float32),
                                               fm::io::VarLenFeature(fm::DType::int64));
  return fm::TFRecordDataset({data / pattern}) | fm::shuffle({.buffer_size = 10'000}) |
         fm::map(fm::io::parse_example(fm::element(), features)) | fm::batch(4096);
}

fm::Dataset clicks_tfrecord(const path& data, const path& /*raw*/) {
  return click_records(data, "clicks-*.tfrecord");
}

fm::Dataset clicks_gzip(const path& data, const path& /*raw*/) {
  return click_records(data, "clicks-*.tfrecord.gz");
}

fm::Dataset text_lines(const path& data, const path& /*raw*/) {
  const auto vocabulary = fm::Vocabulary::from_file(
      data / "vocab.txt", {.first_id = 4, .default_id = 3, .dtype = fm::DType::int32});
  const fm::Expr ids = vocabulary.lookup(fm::strings::split(fm::element()));
  return fm::TextLineDataset({data / "glosses.txt"}) | fm::shuffle({.buffer_size = 10'000}) |
         fm::map(with_controls(ids)) | fm::padded_batch(256);
}

fm::Dataset dense_images(const path& /*data*/, const path& raw) {
  const fm::Dataset images =
      fm::from_tensor_slices(read_array(raw / "images", fm::DType::uint8, {32, 32, 3}));
  return images | fm::shuffle() | fm::map(fm::cast(fm::element(), fm::DType::float32) / 255 - 0.5) |
         fm::batch(256);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 3) return 2;
  using Build = fm::Dataset (*)(const path& data, const path& raw);
  const auto add = [=](const std::string& name, Build build) {
    add_pipeline(name, [=] { return build(argv[1], argv[2]); });
  };
  add("sparse_rows", sparse_rows);
  add("sparse_serialized", sparse_serialized);
  add("padded_tokens", padded_tokens);
  add("clicks_tfrecord", clicks_tfrecord);
  add("clicks_gzip", clicks_gzip);
  add("clicks_csv", clicks_csv);
  add("text_lines", text_lines);
  add("dense_images", dense_images);
  benchmark::RunSpecifiedBenchmarks();
}
