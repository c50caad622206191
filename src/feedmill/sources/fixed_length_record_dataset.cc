#include "feedmill/sources/fixed_length_record_dataset.h"

#include "feedmill/ops/checks.h"
#include "feedmill/sources/file_set.h"

namespace feedmill {
namespace {

class FixedCutter : public Cutter {
 public:
  FixedCutter(int64_t size, int64_t footer) : size_(size), footer_(footer) {}

  std::string describe() const override { return fmt::format("fixed {} {}", size_, footer_); }

  void cut(std::string_view held, bool is_last, Cuts& cuts) override {
    const int64_t end = std::ssize(held) - footer_;
    for (; end - cuts.next.offset >= size_; cuts.next.offset += size_)
      cuts.add_record(cuts.next.offset);
    if (!is_last || cuts.next.offset == end) return;
    if (end < 0) throw data_error("the file is too short for its footer of {} bytes", footer_);
    throw data_error(
        "{} bytes are left over after the last record of {}; the file is cut short, or "
        "record_bytes, header_bytes or footer_bytes is wrong",
        end - cuts.next.offset, size_);
  }

 private:
  int64_t size_;
  int64_t footer_;
};

}  // namespace

Dataset FixedLengthRecordDataset(const Filenames& filenames, int64_t record_bytes,
                                 const FixedLengthOptions& options, const ReadOptions& reading) {
  const std::string name = "FixedLengthRecordDataset";
  const auto decoder = std::make_shared<const Decoder>(
      [](const Array& framed, WantedFields) -> Columns { return DenseColumn::scalars(framed); });
  const auto is_plain = [=](std::string_view head) {
    return options.is_plain || is_plain_binary(head);
  };
  const auto start = [=](RecordReader& reader) {
    with_context("header_bytes", [&] { reader.go_to({.offset = options.header_bytes}); });
    return FileStart{std::make_unique<FixedCutter>(record_bytes, options.footer_bytes), decoder};
  };
  return with_context(name, [&] {
    expect_at_least(record_bytes, 1, "record_bytes");
    expect_at_least(options.header_bytes, 0, "header_bytes");
    expect_at_least(options.footer_bytes, 0, "footer_bytes");
    const std::string arguments = fmt::format("{} {} {} {}", record_bytes, options.header_bytes,
                                              options.footer_bytes, options.is_plain);
    return FileSet(filenames, reading)
        .read({name, arguments, Spec::dense(DType::string, {}), {.is_plain = is_plain}, start});
  });
}

}  // namespace feedmill
