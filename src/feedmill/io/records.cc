#include "feedmill/io/records.h"

#include <algorithm>

#include "feedmill/runtime/error.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {

int64_t LineNumbers::of(int64_t record) const {
  const auto after = std::ranges::upper_bound(jumps_, record, {}, &Jump::record);
  return after == jumps_.begin() ? 0 : after[-1].line + record - after[-1].record;
}

Records Records::of(Cuts cuts, const Buffer& bytes, const RecordPlace& before) {
  const int64_t count = std::ssize(cuts.starts);
  Array starts = Array::allocate(DType::int64, count + 1);
  *std::ranges::copy(cuts.starts, starts.mutable_data<int64_t>()).out = cuts.next.offset;
  return {{DType::string, count, starts.items(), bytes},
          {before.offset + cuts.starts[0], before.record, cuts.lines.of(before.record)},
          std::move(cuts.lines)};
}

int64_t records_within(const Array& records, int64_t first, int64_t bytes) {
  const std::span starts(records.data<int64_t>() + first, records.size() - first + 1);
  return std::ranges::upper_bound(starts, starts[0] + bytes) - starts.begin() - 1;
}

void RecordReader::keep_clear_of_given() {
  const std::string_view rest = held();
  if (std::ssize(rest) >= Buffer::kSlack) return;
  if (capacity_ - end_ <= Buffer::kSlack) {
    capacity_ = end_;
  } else {
    begin_ += Buffer::kSlack;
    end_ += Buffer::kSlack;
    rest.copy(buffer_.data<char>() + begin_, rest.size());
  }
}

bool RecordReader::read_more() {
  if (read_error_) std::rethrow_exception(read_error_);
  if (has_ended_) return false;
  if (std::exchange(has_given_, false)) keep_clear_of_given();
  if (end_ == capacity_) {  // Records that were given keep the old buffer.
    const std::string_view rest = held();
    constexpr int64_t kBookkeeping = 256;  // So that the buffer fits one of the pool's sizes.
    capacity_ = std::max(read_bytes_ - kBookkeeping, 2 * (std::ssize(rest) + kBookkeeping + 1));
    if (size_ > 0 && place_.offset + std::ssize(rest) <= size_)
      capacity_ = std::min(capacity_, size_ - place_.offset + 1);
    Buffer fresh = Buffer::allocate(capacity_);
    rest.copy(fresh.data<char>(), rest.size());
    buffer_ = std::move(fresh);
    end_ -= std::exchange(begin_, 0);
  }
  const int64_t got = stream_->read(
      std::span(buffer_.data<char>() + end_, std::min(capacity_ - end_, read_bytes_)));
  end_ += got;
  has_ended_ = got == 0;
  return !has_ended_;
}

std::string_view RecordReader::peek(int64_t count) {
  try {
    while (std::ssize(held()) < count && read_more()) {
    }
  } catch (const Error&) {
    if (held().empty()) throw;
    read_error_ = std::current_exception();
  }
  return held();
}

void RecordReader::go_to(const RecordPlace& place) {
  const int64_t unread = place.offset - place_.offset - std::ssize(held());
  if (place.offset < place_.offset)
    throw data_error("the saved position lies before the first record");
  if (unread > 0) {
    stream_->skip(unread);
    place_.offset += unread;
  }
  pass(place);
}

void RecordReader::pass(const RecordPlace& place) {
  begin_ += place.offset - place_.offset;
  place_ = place;
}

std::optional<Records> RecordReader::next(Cutter& cutter) {
  constexpr int64_t kRecordsAtOnce = 32;
  constexpr int64_t kLargestRead = 4 << 20;
  while (!damage_) {
    Cuts cuts{{0, place_.record, place_.line}};
    try {
      cutter.cut(held(), has_ended_, cuts);
    } catch (const Error&) {
      damage_ = std::current_exception();
    }
    const RecordPlace before = place_;
    const Buffer bytes = buffer_.advanced(begin_);
    pass({before.offset + cuts.next.offset, cuts.next.record, cuts.next.line});
    if (const int64_t count = std::ssize(cuts.starts); count > 0) {
      // Work that is done once for each block should not be done for each record.
      read_bytes_ =
          std::clamp(cuts.next.offset / count * kRecordsAtOnce, read_bytes_, kLargestRead);
      has_given_ = true;
      return Records::of(std::move(cuts), bytes, before);
    }
    if (damage_) break;
    if (has_ended_) return std::nullopt;
    read_more();
  }
  std::rethrow_exception(damage_);
}

}  // namespace feedmill
