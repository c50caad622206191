#include "feedmill/serialization/csv_fields.h"

#include <algorithm>
#include <cstring>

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

/// The marks of a text, told apart without a branch for each.
struct SortedMarks {
  SortedMarks(std::string_view text, std::span<const uint32_t> marks, char terminator)
      : memory(Buffer::allocate(3 * (std::ssize(marks) + 1), sizeof(uint32_t))),
        separators(memory.data<uint32_t>()),
        quotes_before(separators + marks.size() + 1),
        quotes(quotes_before + marks.size() + 1) {
    // Each of these is 0 or 1.
    uint32_t is_quoted = 0;
    uint32_t has_closed = 0;
    uint32_t is_astray = 0;
    uint32_t found_separators = 0;
    uint32_t found_quotes = 0;
    uint32_t found_terminators = 0;
    uint32_t next = 0;
    for (const uint32_t at : marks) {
      const uint32_t is_quote = text[at] == '"' ? 1 : 0;
      const uint32_t ends_line = (text[at] == terminator ? 1 : 0) & ~is_quoted;
      const uint32_t opens = is_quote & ~is_quoted;
      const uint32_t allowed_gap = ends_line & (text[next] == '\r' ? 1 : 0);
      is_astray |= (opens | has_closed) & (at - next > allowed_gap ? 1 : 0);
      separators[found_separators] = quotes[found_quotes] = at;
      quotes_before[found_separators] = found_quotes;
      found_separators += 1 & ~(is_quote | is_quoted);
      found_quotes += is_quote & ~(opens & has_closed);
      found_terminators += ends_line;
      has_closed = is_quote & is_quoted;
      is_quoted ^= is_quote;
      next = at + 1;
    }
    separator_count = found_separators;
    quote_count = found_quotes;
    terminator_count = found_terminators;
    is_regular = is_astray == 0;
  }

  Buffer memory;
  uint32_t* separators;     // The delimiters and terminators outside quotes.
  uint32_t* quotes_before;  // For each of those, how many of `quotes`.
  uint32_t* quotes;         // All but the second of each doubled one.
  int64_t separator_count;
  int64_t quote_count;
  int64_t terminator_count;
  bool is_regular;  // Quotes stand only at both ends of a field, or doubled in between.
};

/// A copy of the text without the characters at those places.
Buffer without(std::string_view text, std::span<const uint32_t> places) {
  Buffer copy = Buffer::allocate(std::ssize(text));
  char* out = copy.data<char>();
  size_t from = 0;
  const auto copy_up_to = [&](size_t end) {
    size_t at = from;
    do {
      std::memcpy(out + (at - from), text.data() + at, Buffer::kSlack);
    } while ((at += Buffer::kSlack) < end);
    out += end - std::exchange(from, end + 1);
  };
  for (const uint32_t place : places) copy_up_to(place);
  copy_up_to(text.size());
  return copy;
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
  syntax_of_text_ = syntax_;
  bounds_.resize(std::max<size_t>(bounds_.size(), rows_ * stride()));
  const MarkCounts counts = mark(text_, syntax_, marks_);
  const bool has_no_quotes = !syntax_.has_quotes || counts.of_third == 0;
  if (has_no_quotes && counts.of_second == rows_ && counts.all == rows_ * width_ &&
      fill_from_separators(starts, marks_.data()))
    return;
  std::span<const uint32_t> marks(marks_.data(), counts.all);
  if (!has_no_quotes && !syntax_.skips_spaces && fill_without_quotes(starts, marks)) return;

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

bool FieldTable::fill_from_separators(const int64_t* starts, const uint32_t* separators) {
  for (int64_t row = 0; row < rows_; ++row) {
    uint32_t* const out = &bounds_[row * stride()];
    out[0] = starts[row] - starts[0] - 1;
    std::copy_n(separators + row * width_, width_, out + 1);
    uint32_t& end = out[width_];
    if (end != starts[row + 1] - starts[0] - 1 || text_[end] != syntax_.terminator) return false;
    end -= end != out[width_ - 1] + 1 && text_[end - 1] == '\r' ? 1 : 0;
  }
  return true;
}

bool FieldTable::fill_without_quotes(const int64_t* starts, std::span<const uint32_t> marks) {
  const SortedMarks sorted(text_, marks, syntax_.terminator);
  if (!sorted.is_regular || sorted.terminator_count != rows_ ||
      sorted.separator_count != rows_ * width_ || !fill_from_separators(starts, sorted.separators))
    return false;
  for (int64_t row = 0; row < rows_; ++row) {
    uint32_t* const out = &bounds_[row * stride()];
    for (int64_t i = row == 0 ? 1 : 0; i <= width_; ++i)
      out[i] -= sorted.quotes_before[row * width_ + i - 1];
  }
  unquoted_text_ = without(text_, std::span(sorted.quotes, sorted.quote_count));
  text_ = {unquoted_text_.data<char>(), text_.size() - sorted.quote_count};
  syntax_of_text_.has_quotes = false;
  return true;
}

}  // namespace feedmill
