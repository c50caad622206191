#include "feedmill/serialization/csv_fields.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "feedmill/io/text_mask.h"
#include "feedmill/ops/strings/ascii.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/runtime/error.h"

namespace feedmill {

/// The characters of a text that have a meaning.
struct CsvMarks {
  CsvMarks(std::string_view text, const CsvSyntax& syntax)
      : delimiters(
            text.size() >> 31 == 0
                ? text
                : throw data_error("the record has {} bytes, and the limit is 2 GiB", text.size()),
            syntax.delimiter),
        terminators(text, syntax.terminator),
        quotes(syntax.has_quotes ? text : "", '"') {}

  /// Of all three kinds. Uses up `delimiters`.
  Places places() {
    delimiters.add(terminators);
    if (quotes.found() > 0) delimiters.add(quotes);
    return delimiters.places();
  }

  TextMask delimiters;
  TextMask terminators;
  TextMask quotes;
};

namespace {

static_assert(kSpareMarks * sizeof(uint32_t) >= Buffer::kSlack);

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

/// What the quotes of a text do, if they are regular.
struct Quoting {
  Quoting(std::string_view text, const CsvMarks& marks) : separators(text), dropped(text) {
    const TextMask returns(text, '\r');
    QuotedStretches stretches;
    Successors field_starts{1};
    Successors after_closing;
    Successors after_return;
    uint64_t astray = 0;
    for (size_t i = 0, end = separators.word_count(); i < end; ++i) {
      const uint64_t quotes = marks.quotes[i];
      const uint64_t inside = stretches(quotes);
      const uint64_t ends = (marks.delimiters[i] | marks.terminators[i]) & ~(inside | quotes);
      const uint64_t closed = after_closing(quotes & ~inside);
      astray |= quotes & inside & ~(field_starts(ends) | closed);
      astray |= closed & ~(ends | quotes | returns[i]);
      astray |= after_return(closed & returns[i]) & ~marks.terminators[i];
      separators[i] = ends;
      if (const uint64_t inner = marks.terminators[i] & inside; inner != 0)
        inner_lines += std::popcount(inner);
      dropped[i] = quotes & ~closed;
    }
    is_regular = astray == 0;
  }

  TextMask separators;  // The delimiters and terminators outside quotes.
  TextMask dropped;     // All quotes but the second of each doubled one.
  int64_t inner_lines = 0;
  bool is_regular;  // Quotes stand only at both ends of a field, or doubled in between.
};

}  // namespace

std::vector<std::string_view> split_fields(std::string_view record, const CsvSyntax& syntax) {
  Places marks = CsvMarks(record, syntax).places();
  std::vector<std::string_view> fields;
  fields.reserve(marks.all.size() + 1);
  size_t begin = 0;
  walk(record, 0, record.size(), marks.all, syntax, [&](uint32_t end) {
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

void FieldTable::fill(const Array& records) {
  const auto* const starts = records.data<int64_t>();
  rows_ = records.size();
  text_ = characters_of(records);
  syntax_of_text_ = syntax_;
  bounds_.resize(std::max<size_t>(bounds_.size(), rows_ * stride() + kSpareMarks));
  CsvMarks found(text_, syntax_);
  const bool has_quotes = found.quotes.found() > 0;
  if (has_quotes && !syntax_.skips_spaces && fill_without_quotes(starts, found)) return;
  Places marks = found.places();
  if (!has_quotes && found.terminators.found() == rows_ && fill_from_separators(starts, marks.all))
    return;
  for (int64_t row = 0; row < rows_; ++row) {
    uint32_t* const out = &bounds_[row * stride()];
    uint32_t before = out[0] = starts[row] - starts[0] - 1;
    int64_t fields = 0;
    bool has_extra = false;
    walk(text_, before + 1, starts[row + 1] - starts[0], marks.all, syntax_, [&](uint32_t end) {
      if (++fields <= width_) out[fields] = end;
      has_extra |= fields > width_ && end != before + 1;
      before = end;
    });
    if (fields < width_ || has_extra)
      throw data_error("the row has {} fields, but the table has {} columns", fields, width_);
  }
}

bool FieldTable::fill_from_separators(const int64_t* starts, std::span<const uint32_t> separators) {
  if (std::ssize(separators) != rows_ * width_) return false;
  for (int64_t row = 0; row < rows_; ++row) {
    uint32_t* const out = &bounds_[row * stride()];
    out[0] = starts[row] - starts[0] - 1;
    copy_with_slack(reinterpret_cast<const std::byte*>(&separators[row * width_]),
                    width_ * int64_t{sizeof(uint32_t)}, reinterpret_cast<std::byte*>(out + 1));
    uint32_t& end = out[width_];
    if (end != starts[row + 1] - starts[0] - 1 || text_[end] != syntax_.terminator) return false;
    end -= end != out[width_ - 1] + 1 && text_[end - 1] == '\r' ? 1 : 0;
  }
  return true;
}

bool FieldTable::fill_without_quotes(const int64_t* starts, const CsvMarks& marks) {
  const Quoting quoting(text_, marks);
  if (!quoting.is_regular || marks.terminators.found() - quoting.inner_lines != rows_ ||
      !fill_from_separators(
          starts,
          quoting.separators.places(marks.delimiters.found() + marks.terminators.found()).all))
    return false;
  subtract_earlier_bits({quoting.dropped.data(), quoting.dropped.word_count()},
                        std::span(bounds_).subspan(1, rows_ * stride() - 1));
  const Places dropped = quoting.dropped.places(marks.quotes.found());
  unquoted_text_.resize(std::max<size_t>(unquoted_text_.size(), text_.size() + Buffer::kSlack));
  copy_without(text_, dropped.all, unquoted_text_.data());
  text_ = {unquoted_text_.data(), text_.size() - dropped.all.size()};
  syntax_of_text_.has_quotes = false;
  return true;
}

}  // namespace feedmill
