#include "feedmill/serialization/csv_fields.h"

#include <algorithm>

#include "feedmill/io/marks.h"
#include "feedmill/ops/strings/ascii.h"
#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

MarkCounts mark(std::string_view text, const CsvSyntax& syntax, std::vector<uint32_t>& marks) {
  if (text.size() >> 31 != 0)
    throw data_error("the record has {} bytes, and the limit is 2 GiB", text.size());
  marks.resize(std::max<size_t>(marks.size(), text.size() + kSpareMarks));
  return find_marks(text, syntax.delimiter, syntax.terminator,
                    syntax.has_quotes ? '"' : syntax.terminator, marks.data());
}

/// Calls `add(end)` for each field of the record [begin, end), and passes over its marks.
template <class Add>
void walk(std::string_view text, uint32_t begin, uint32_t end, std::span<const uint32_t>& marks,
          const CsvSyntax& syntax, const Add& add) {
  bool is_quoted = false;
  uint32_t closed_at = end;
  size_t used = 0;
  for (; used < marks.size() && marks[used] < end; ++used) {
    const uint32_t at = marks[used];
    if (text[at] == '"') {
      if (is_quoted) closed_at = at;
      is_quoted = !is_quoted && (closed_at + 1 == at || text.find_first_not_of(' ', begin) == at);
    } else if (!is_quoted && text[at] == syntax.delimiter) {
      add(at);
      begin = at + 1;
    } else if (!is_quoted) {
      break;
    }
  }
  if (is_quoted) throw data_error("a quote is never closed");
  const uint32_t last = used < marks.size() ? std::min(marks[used], end) : end;
  add(last > begin && text[last - 1] == '\r' ? last - 1 : last);
  while (used < marks.size() && marks[used] < end) ++used;
  marks = marks.subspan(used);
}

}  // namespace

std::vector<std::string_view> split_fields(std::string_view record, const CsvSyntax& syntax) {
  std::vector<uint32_t> places;
  const int64_t count = mark(record, syntax, places).all;
  std::span<const uint32_t> marks(places.data(), count);
  std::vector<std::string_view> fields;
  size_t begin = 0;
  walk(record, 0, record.size(), marks, syntax, [&](uint32_t end) {
    fields.push_back(record.substr(begin, end - begin));
    begin = end + 1;
  });
  return fields;
}

std::string_view unquoted(std::string_view field, const CsvSyntax& syntax, std::string& scratch) {
  std::string_view rest = field.substr(std::min(field.find_first_not_of(' '), field.size()));
  if (!syntax.has_quotes || !rest.starts_with('"')) return syntax.skips_spaces ? rest : field;
  scratch.clear();
  while (true) {
    const size_t close = std::min(rest.find('"', 1), rest.size() - 1);
    const std::string_view part = rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (rest.starts_with('"')) {
      scratch.append(part).push_back('"');
    } else if (!stripped(rest).empty()) {
      throw data_error(
          "text follows the closing quote in {}; if quotes are plain text here, give "
          "use_quote_delim=False",
          quote(field));
    } else {
      return scratch.empty() ? part : scratch.append(part);
    }
  }
}

void FieldTable::fill(const Array& records, int64_t first) {
  constexpr int64_t kTileBytes = 16 << 10;
  constexpr int64_t kFewRows = 16;
  const int64_t* const starts = records.data<int64_t>() + first;
  const auto rows_within = [&](int64_t bytes) {
    return std::upper_bound(starts, starts + records.size() - first + 1, starts[0] + bytes) -
           starts - 1;
  };
  rows_ = std::clamp<int64_t>(
      std::max(rows_within(kTileBytes), std::min(kFewRows, rows_within(kFewRows * kTileBytes))), 1,
      kTileBytes / 16);
  text_ = {records.characters() + starts[0], records.characters() + starts[rows_]};
  bounds_.resize(std::max<size_t>(bounds_.size(), rows_ * stride()));
  const MarkCounts counts = mark(text_, syntax_, marks_);
  const bool has_no_quotes = !syntax_.has_quotes || counts.of_third == 0;
  if (has_no_quotes && counts.of_second == rows_ && counts.all == rows_ * width_ &&
      fill_without_quotes(starts))
    return;

  std::span<const uint32_t> marks(marks_.data(), counts.all);
  for (int64_t row = 0; row < rows_; ++row) {
    uint32_t* const out = &bounds_[row * stride()];
    uint32_t before = out[0] = starts[row] - starts[0] - 1;
    int64_t fields = 0;
    bool has_extra = false;
    walk(text_, before + 1, starts[row + 1] - starts[0], marks, syntax_, [&](uint32_t end) {
      if (++fields <= width_) out[fields] = end;
      has_extra |= fields > width_ && end != before + 1;
      before = end;
    });
    if (fields < width_ || has_extra)
      throw data_error("the row has {} fields, but the table has {} columns", fields, width_);
  }
}

bool FieldTable::fill_without_quotes(const int64_t* starts) {
  for (int64_t row = 0; row < rows_; ++row) {
    uint32_t* const out = &bounds_[row * stride()];
    out[0] = starts[row] - starts[0] - 1;
    std::copy_n(&marks_[row * width_], width_, out + 1);
    uint32_t& end = out[width_];
    if (end != starts[row + 1] - starts[0] - 1 || text_[end] != syntax_.terminator) return false;
    end -= end != out[width_ - 1] + 1 && text_[end - 1] == '\r' ? 1 : 0;
  }
  return true;
}

}  // namespace feedmill
