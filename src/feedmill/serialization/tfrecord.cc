#include "feedmill/serialization/tfrecord.h"

#include <isa-l/crc.h>

#include <bit>

#include "feedmill/io/decompress.h"
#include "feedmill/runtime/error.h"
#include "feedmill/serialization/content.h"
#include "feedmill/serialization/words.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

constexpr int64_t kLengthBytes = 8;
constexpr int64_t kRecordHeaderBytes = kLengthBytes + 4;
constexpr int64_t kFramingBytes = kRecordHeaderBytes + 4;

uint32_t masked_checksum(std::string_view bytes) {
  constexpr size_t kStep = 1 << 30;  // ISA-L takes an int.
  uint32_t crc = ~uint32_t{0};
  for (size_t at = 0; at < bytes.size(); at += kStep) {
    crc = crc32_iscsi(reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data() + at)),
                      static_cast<int>(std::min(kStep, bytes.size() - at)), crc);
  }
  return std::rotr(~crc, 15) + 0xa282ead8;
}

class TFRecordCutter : public Cutter {
 public:
  explicit TFRecordCutter(int64_t max_bytes) : max_bytes_(max_bytes) {}

  std::string describe() const override { return fmt::format("tfrecord {}", max_bytes_); }

  std::unique_ptr<Cutter> fresh() const override { return tfrecord_cutter(max_bytes_); }

  std::optional<int64_t> guess_start(std::string_view bytes) const override {
    for (int64_t at = 0; at + kRecordHeaderBytes <= std::ssize(bytes); ++at) {
      if (std::cmp_less_equal(item_at<uint64_t>(&bytes[at]), max_bytes_) &&
          starts_like_tfrecord(bytes.substr(at)))
        return at;
    }
    return std::nullopt;
  }

  void cut(std::string_view held, bool is_last, Cuts& cuts) override {
    uint64_t length = 0;
    for (; std::ssize(held) >= kRecordHeaderBytes; held.remove_prefix(length + kFramingBytes)) {
      if (!starts_like_tfrecord(held)) throw bad_header(held, cuts.next.record);
      length = item_at<uint64_t>(held.data());
      if (std::cmp_greater(length, max_bytes_))
        throw data_error("the record has {} bytes, and max_record_bytes is {}", length, max_bytes_);
      if (length + kFramingBytes > held.size()) break;
      cuts.add_record(cuts.next.offset);
      cuts.next.offset += static_cast<int64_t>(length) + kFramingBytes;
    }
    if (!is_last || held.empty()) return;
    if (std::ssize(held) >= kRecordHeaderBytes)
      throw data_error("the file is cut short: it ends {} bytes into a record of {}", held.size(),
                       length + kFramingBytes);
    throw cuts.next.record == 0 && !describe_content(held).empty()
        ? bad_header(held, 0)
        : data_error("the file is cut short: it ends inside a record's header");
  }

 private:
  static Error bad_header(std::string_view held, int64_t record) {
    const std::string content = record == 0 ? describe_content(held) : "";
    if (!content.empty())
      return data_error("this is not a TFRecord file: it looks like {}", content);
    return data_error("the checksum of the record's length does not match, so {}",
                      record == 0 ? "the file is damaged or is not a TFRecord file"
                                  : "the rest of the file cannot be read");
  }

  int64_t max_bytes_;
};

}  // namespace

bool starts_like_tfrecord(std::string_view head) {
  return std::ssize(head) >= kRecordHeaderBytes &&
         masked_checksum(head.substr(0, kLengthBytes)) ==
             item_at<uint32_t>(head.data() + kLengthBytes);
}

bool is_plain_tfrecord(std::string_view head) {
  return starts_like_tfrecord(head) || is_plain_text(head);
}

std::unique_ptr<Cutter> tfrecord_cutter(int64_t max_record_bytes) {
  return std::make_unique<TFRecordCutter>(max_record_bytes);
}

Array unframe_tfrecords(const Array& framed) {
  const auto* starts = framed.data<int64_t>();
  ArrayBuilder records(DType::string, framed.size(), starts[framed.size()] - starts[0]);
  for (int64_t i = 0; i < framed.size(); ++i) {
    const int64_t length = starts[i + 1] - starts[i] - kFramingBytes;
    const char* const record = framed.characters() + starts[i] + kRecordHeaderBytes;
    if (length < 0 ||
        masked_checksum({record, record + length}) != item_at<uint32_t>(record + length))
      throw data_error("the record's checksum does not match, so it is damaged");
    records.append_substring(framed, starts[i] + kRecordHeaderBytes, length);
  }
  return records.finish();
}

void append_tfrecord(std::string_view record, std::string& file) {
  const uint64_t length = record.size();
  for (const std::string_view part :
       {std::string_view(reinterpret_cast<const char*>(&length), kLengthBytes), record}) {
    const uint32_t checksum = masked_checksum(part);
    file.append(part).append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
  }
}

}  // namespace feedmill
