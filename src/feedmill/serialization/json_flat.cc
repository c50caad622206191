#include "feedmill/serialization/json_flat.h"

#include <simdjson.h>

#include <bit>
#include <cmath>

#include "feedmill/io/lines.h"
#include "feedmill/io/text_mask.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/numbers.h"
#include "feedmill/serialization/content.h"
#include "feedmill/serialization/tiles.h"
#include "feedmill/serialization/words.h"

namespace feedmill {
namespace {

constexpr size_t kPadding = sizeof(uint64_t);

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether both ends of a number are as JSON wants them. It also refuses "-0", which is an integer.
[[gnu::always_inline]] inline bool has_plain_ends(const char* text, uint32_t length) {
  const char* const digits = text + static_cast<int>(*text == '-');
  return is_digit(digits[0]) && is_digit(text[length - 1]) &&
         (digits[0] == '0') <= ((digits[1] == '.') | (length == 1));
}

template <class T>
[[gnu::noinline]] bool read_long_number(std::string_view text, T& out) {
  const std::optional<T> number = parse_number<T>(text);
  out = number.value_or(0);
  // simdjson refuses a point without decimals, and integers beyond 64 bits.
  const size_t point = std::is_integral_v<T> ? std::string_view::npos : text.find('.');
  return number && (point == std::string_view::npos || is_digit(text[point + 1])) &&
         std::abs(static_cast<double>(out)) < 0x1p63;
}

/// Given backslashes, marks the bytes that they escape. Takes the words of a mask in order.
struct Escaped {
  uint64_t operator()(uint64_t backslashes) {
    constexpr uint64_t kEven = 0x5555555555555555;
    backslashes &= ~after_escape.carry;
    // Adding its first bit clears a run. The escapes in it have places of that bit's parity.
    const uint64_t even_starts = backslashes & ~(backslashes << 1) & kEven;
    const uint64_t in_even_runs = backslashes & ~(backslashes + even_starts);
    return after_escape((in_even_runs & kEven) | (backslashes & ~in_even_runs & ~kEven));
  }

  Successors after_escape;
};

/// Takes what stands in strings out of `marks`. Returns the number of quotes around strings, or -1
/// if one holds a control character or a backslash stands outside.
int64_t leave_out_strings(std::string_view text, TextMask& marks) {
  const TextMask quotes(text, '"');
  const TextMask backslashes(text, '\\');
  TextMask controls(text);
  mark_controls(text, controls.data());
  Escaped escaped;
  QuotedStretches stretches;
  uint64_t astray = 0;
  int64_t count = 0;
  for (size_t i = 0, end = marks.word_count(); i < end; ++i) {
    const uint64_t bare = quotes[i] & ~escaped(backslashes[i]);
    const uint64_t inside = stretches(bare);
    astray |= (controls[i] & inside) | (backslashes[i] & ~inside);
    count += std::popcount(bare);
    marks[i] &= ~inside;
  }
  return astray == 0 ? count : -1;
}

/// Where the values of objects end: at a comma or the closing brace.
TextMask value_ends(std::string_view text) {
  TextMask ends(text, ',');
  ends.add(TextMask(text, '}'));
  return ends;
}

/// Some records, and where each of their values ends.
class FlatTile {
 public:
  FlatTile(Array records, int64_t width)
      : records_(std::move(records)), text_(characters_of(records_)), width_(width) {}

  int64_t rows() const { return records_.size(); }

  /// False unless each line has that many values. Without `strings` among them, quotes are left to
  /// the comparison of the prefixes.
  bool find_ends(char terminator, int64_t strings) {
    constexpr size_t kLargest = 16 << 20;
    if (text_.size() > kLargest) return false;
    TextMask ends = value_ends(text_);
    // Each key and string will prove to have a quote at both ends, so then none has more.
    if (strings > 0 &&
        (leave_out_strings(text_, ends) != 2 * rows() * (width_ + strings) || !is_utf8_text(text_)))
      return false;
    ends_ = ends.places();
    if (std::ssize(ends_.all) != rows() * width_) return false;
    const auto* const starts = records_.data<int64_t>();
    for (int64_t row = 0; row < rows(); ++row) {
      const int64_t brace = ends_.all[(row + 1) * width_ - 1];
      const int64_t rest = starts[row + 1] - starts[0] - brace - 1;
      if (rest < 0 || text_[brace] != '}') return false;
      const bool ends_line = rest == 0 || text_[brace + 1] == terminator;
      if (!ends_line && !first_line(text_.substr(brace + 1, rest), terminator).empty())
        return false;
    }
    return true;
  }

  // These are false unless, in each line, the field is the prefix and such a value.

  template <class T>
  bool read_numbers(int64_t field, std::string_view prefix, T* out) const {
    return all_values(field, prefix, [&](const char* number, int64_t length) {
      T& value = *out++;
      return has_plain_ends(number, length) && (parse_short_number(number, length, '.', value) ||
                                                read_long_number({number, number + length}, value));
    });
  }

  /// The prefix ends with the opening quote. `ends` gets where each string ends in `bytes`.
  bool read_strings(int64_t field, std::string_view prefix, ArrayBuilder& bytes,
                    int64_t* ends) const {
    thread_local simdjson::ondemand::parser parser;
    if (parser.capacity() == 0 && parser.allocate(1) != simdjson::SUCCESS) return false;
    return all_values(field, prefix, [&, &parser = parser](const char* text, int64_t length) {
      uint8_t* const first = bytes.extend<uint8_t>(length);
      uint8_t* end = first;
      if (text[length - 1] != '"' ||
          parser.unescape(reinterpret_cast<const uint8_t*>(text), end).error() != simdjson::SUCCESS)
        return false;
      bytes.drop_last(first + length - end);
      *ends++ = bytes.size();
      return end == first || *first != 1;  // Else it may be one for `non_finite`.
    });
  }

 private:
  template <class Read>
  [[gnu::always_inline]] bool all_values(int64_t field, std::string_view prefix,
                                         const Read& read) const {
    const auto* const starts = records_.data<int64_t>();
    const uint32_t* end = ends_.all.data() + field;
    const char* const text = text_.data();
    const int64_t width = width_;
    for (int64_t row = 0, rows = records_.size(); row < rows; ++row, end += width) {
      const int64_t begin = field == 0 ? starts[row] - starts[0] : end[-1];
      const int64_t length = *end - begin - std::ssize(prefix);
      if (length <= 0) return false;
      for (size_t at = 0; at < prefix.size(); at += sizeof(uint64_t)) {
        const size_t count = prefix.size() - at;
        if (word_at(text + begin + at, count) != word_at(prefix.data() + at, count)) return false;
      }
      if (!read(text + *end - length, length)) return false;
    }
    return true;
  }

  Array records_;
  std::string_view text_;
  int64_t width_;
  Places ends_;
};

/// The values of one field, tile after tile.
class FlatReader {
 public:
  FlatReader(DType dtype, int64_t rows, int64_t expected_bytes)
      : dtype_(dtype),
        items_(Array::allocate(dtype == DType::string ? DType::int64 : dtype, rows + 1)) {
    if (dtype != DType::string) return;
    items_.mutable_data<int64_t>()[0] = 0;
    bytes_.emplace(DType::uint8, expected_bytes);
  }

  bool read(const FlatTile& tile, int64_t field, std::string_view prefix, int64_t first) {
    if (bytes_)
      return tile.read_strings(field, prefix, *bytes_, items_.mutable_data<int64_t>() + first + 1);
    return dtype_ == DType::int64
               ? tile.read_numbers(field, prefix, items_.mutable_data<int64_t>() + first)
               : tile.read_numbers(field, prefix, items_.mutable_data<double>() + first);
  }

  Array finish() {
    const int64_t rows = items_.size() - 1;
    return bytes_ ? Array(dtype_, rows, items_.items(), bytes_->finish().items())
                  : items_.slice(0, rows);
  }

 private:
  DType dtype_;
  Array items_;  // The numbers, or the offsets of the strings.
  std::optional<ArrayBuilder> bytes_;
};

}  // namespace

FlatLines::FlatLines(std::string_view model, std::vector<Field> fields)
    : fields_(std::move(fields)) {
  const auto outside_strings = [&](TextMask marks) {
    leave_out_strings(model, marks);
    return marks.places();
  };
  const Places ends = outside_strings(value_ends(model));
  const Places colons = outside_strings(TextMask(model, ':'));
  for (size_t i = 0; i < fields_.size(); ++i) {
    const size_t begin = i == 0 ? 0 : ends.all[i - 1];
    const int quotes = fields_[i].stored == DType::string ? 1 : 0;
    const size_t value = model.find_first_of("\"-0123456789", colons.all[i]) + quotes;
    prefixes_.emplace_back(model.substr(begin, value - begin)).append(kPadding, '\0');
    string_fields_ += quotes;
  }
}

std::optional<Columns::Leaves> FlatLines::parse(const Array& records, char terminator,
                                                WantedFields wanted) const {
  const int64_t width = std::ssize(fields_);
  std::vector<FlatReader> readers;
  for (int64_t first = 0; first < records.size();) {
    FlatTile tile(tile_from(records, first), width);
    if (!tile.find_ends(terminator, string_fields_)) return std::nullopt;
    readers.reserve(width);
    for (int64_t i = 0; i < width; ++i) {
      if (first == 0)
        readers.emplace_back(fields_[i].stored, records.size(),
                             records.nbytes() / std::max<int64_t>(string_fields_, 1));
      const std::string_view prefix(prefixes_[i].data(), prefixes_[i].size() - kPadding);
      if (!readers[i].read(tile, i, prefix, first)) return std::nullopt;
    }
    first += tile.rows();
  }
  std::vector<int64_t> by_place(width, -1);
  for (int64_t i = 0; i < width; ++i) {
    const TableColumn* column = fields_[i].column;
    if (column != nullptr && is_wanted(wanted, column->path())) by_place[fields_[i].place] = i;
  }
  Columns::Leaves columns;
  columns.reserve(width);
  for (const int64_t i : by_place) {
    if (i >= 0)
      columns.push_back((*fields_[i].column)({{records.size()}, readers[i].finish()}, {}));
  }
  return columns;
}

}  // namespace feedmill
