#include <feedmill/feedmill.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

namespace fm = feedmill;
using testing::ElementsAre;

namespace {

std::string written(const std::string& name, const std::string& content) {
  static const std::string folder = fresh_folder();
  std::string path = folder + "/" + name;
  std::ofstream(path) << content;
  return path;
}

TEST(Files, CsvGoesThroughArrowAndTFRecords) {
  const std::string table = written("table", "id;words\n1;a b\n2;\n3;c\n");
  const fm::Dataset rows =
      fm::CsvDataset(table) | fm::assign("words", fm::strings::split(fm::col("words")));
  ArrowArrayStream stream = fm::to_arrow(rows, {.batch_size = 2});
  const fm::Dataset again = fm::from_arrow(&stream);
  EXPECT_EQ(stream.release, nullptr);
  EXPECT_EQ(again.cardinality(), 3);

  const std::string path = written("records.gz", "");
  fm::write_tfrecord(again, path);
  const fm::Features features = fm::io::feature_spec((again | fm::batch(3)).element_spec());
  const fm::Element batch =
      *(fm::TFRecordDataset(path) | fm::map(fm::io::parse_example(fm::element(), features)) |
        fm::batch(3))
           .peek();
  EXPECT_THAT(batch["id"].span<int64_t>(), ElementsAre(1, 2, 3));
  EXPECT_THAT(batch["words"].ragged().row_splits().span<int64_t>(), ElementsAre(0, 2, 2, 3));
  EXPECT_EQ(batch["words"].ragged().flat_values().string_at(2), "c");
}

TEST(Files, ManyAreReadInOrderAndByIndex) {
  fresh_folder();
  std::vector<std::string> paths;
  for (int file = 0; file < 20; ++file) {
    std::string lines;
    for (int line = 0; line < 5000; ++line)
      lines += fmt::format("{{\"n\": {}}}\n", file * 5000 + line);
    paths.push_back(written(std::to_string(file), lines));
  }
  const auto all = [](const fm::Dataset& numbers) {
    return *(numbers | fm::batch(100'000) | fm::with_options({.threads = 4})).peek();
  };
  const fm::Dataset numbers = fm::JsonLinesDataset(paths) | fm::map(fm::col("n"));
  EXPECT_EQ(all(numbers), all(fm::range(100'000)));
  EXPECT_EQ(all(numbers | fm::shuffle({.seed = 1})),
            all(fm::range(100'000) | fm::shuffle({.seed = 1})));
}

}  // namespace
