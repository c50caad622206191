#include "feedmill/serialization/json_numbers.h"

#include <cmath>

#include "feedmill/io/lines.h"
#include "feedmill/io/marks.h"
#include "feedmill/ops/strings/numbers.h"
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

/// Some records, and where each of their numbers ends: at a comma or the closing brace.
class Tile {
 public:
  Tile(const Array& records, int64_t first, int64_t rows, int64_t width)
      : records_(records.slice(first, rows)), width_(width) {}

  /// False unless each line has that many numbers.
  bool find_ends(char terminator) {
    constexpr size_t kLargest = 16 << 20;
    const int64_t* const starts = records_.data<int64_t>();
    text_ = {records_.characters() + starts[0], records_.characters() + starts[records_.size()]};
    if (text_.size() > kLargest) return false;
    ends_ = Buffer::allocate(std::ssize(text_) + kSpareMarks, sizeof(uint32_t));
    if (find_marks(text_, ',', '}', '}', ends_.data<uint32_t>()).all != records_.size() * width_)
      return false;
    for (int64_t row = 0; row < records_.size(); ++row) {
      const int64_t brace = ends_.data<uint32_t>()[(row + 1) * width_ - 1];
      const int64_t rest = starts[row + 1] - starts[0] - brace - 1;
      if (rest < 0 || text_[brace] != '}') return false;
      const bool ends_line = rest == 0 || text_[brace + 1] == terminator;
      if (!ends_line && !first_line(text_.substr(brace + 1, rest), terminator).empty())
        return false;
    }
    return true;
  }

  /// False unless, in each line, the field is the prefix and a number.
  template <class T>
  bool read(int64_t field, std::string_view prefix, T* out) const {
    const int64_t* const starts = records_.data<int64_t>();
    const uint32_t* end = ends_.data<uint32_t>() + field;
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
      const char* const number = text + *end - length;
      if (!has_plain_ends(number, length)) return false;
      if (!parse_short_number(number, length, '.', out[row]) &&
          !read_long_number({number, text + *end}, out[row]))
        return false;
    }
    return true;
  }

 private:
  Array records_;
  int64_t width_;
  std::string_view text_;
  Buffer ends_;
};

}  // namespace

NumberLines::NumberLines(std::string_view model, std::vector<Field> fields)
    : fields_(std::move(fields)) {
  while (prefixes_.size() < fields_.size()) {
    const std::string_view piece = model.substr(0, model.find(',', 1));
    const size_t number = piece.find_first_of("-0123456789", piece.rfind(':'));
    prefixes_.emplace_back(piece.substr(0, number)).append(kPadding, '\0');
    model.remove_prefix(piece.size());
  }
}

std::optional<Columns::Leaves> NumberLines::parse(const Array& records, char terminator,
                                                  WantedFields wanted) const {
  const int64_t width = std::ssize(fields_);
  const int64_t tile_rows = std::max<int64_t>(2048 / width, 8);
  const auto is_read = [&](const Field& field) {
    return field.column != nullptr && is_wanted(wanted, field.column->path());
  };
  std::vector<Array> values(width);
  std::vector<double> unread(tile_rows);
  for (int64_t first = 0; first < records.size(); first += tile_rows) {
    Tile tile(records, first, std::min(tile_rows, records.size() - first), width);
    if (!tile.find_ends(terminator)) return std::nullopt;
    for (int64_t i = 0; i < width; ++i) {
      Array& own = values[i];
      if (first == 0 && is_read(fields_[i]))
        own = Array::allocate(fields_[i].stored, records.size());
      const std::string_view prefix(prefixes_[i].data(), prefixes_[i].size() - kPadding);
      const bool fits =
          own.dtype() == DType::int64
              ? tile.read(i, prefix, own.mutable_data<int64_t>() + first)
              : tile.read(i, prefix,
                          own.size() > 0 ? own.mutable_data<double>() + first : unread.data());
      if (!fits) return std::nullopt;
    }
  }
  std::vector<int64_t> by_place(width, -1);
  for (int64_t i = 0; i < width; ++i) {
    if (values[i].size() > 0) by_place[fields_[i].place] = i;
  }
  Columns::Leaves columns;
  columns.reserve(width);
  for (const int64_t i : by_place) {
    if (i >= 0)
      columns.push_back((*fields_[i].column)({{records.size()}, std::move(values[i])}, {}));
  }
  return columns;
}

}  // namespace feedmill
