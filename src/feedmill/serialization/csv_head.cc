#include "feedmill/serialization/csv_head.h"

#include <map>

#include "feedmill/ops/strings/numbers.h"
#include "feedmill/runtime/integers.h"
#include "feedmill/serialization/content.h"

namespace feedmill {
namespace {

constexpr int64_t kRowsToJudge = 32;
constexpr size_t kBytesToJudge = 1 << 16;

struct HeadRow {
  RecordPlace start;
  std::string_view text;
  std::vector<std::string> cells = {};  // None if it is malformed.

  int64_t width() const { return std::ssize(cells); }
  int64_t filled() const { return width() - std::ranges::count(cells, ""); }
};

/// The whole rows that the reader holds, from a place on.
std::vector<HeadRow> rows_from(const RecordReader& reader, const RecordPlace& from,
                               const CsvSyntax& syntax, const LineSyntax& lines, int64_t count) {
  const std::string_view text = reader.held().substr(from.offset - reader.place().offset);
  Cuts cuts{{0, 0, from.line}};
  for (size_t size = 4096, done = 0; done < text.size() && cuts.next.record <= count;
       done = std::exchange(size, 4 * size)) {
    cuts = whole_lines(text.substr(0, size), size >= text.size() && reader.has_ended(), lines,
                       from.line);
  }
  cuts.starts.push_back(cuts.next.offset);
  std::vector<HeadRow> rows;
  std::string scratch;
  for (int64_t i = 0; i < std::min(count, cuts.next.record); ++i) {
    HeadRow& row = rows.emplace_back(
        HeadRow{{from.offset + cuts.starts[i], 0, cuts.lines.of(i)},
                text.substr(cuts.starts[i], cuts.starts[i + 1] - cuts.starts[i])});
    try {
      const std::vector<std::string_view> fields = split_fields(row.text, syntax);
      row.cells.reserve(fields.size());
      for (const std::string_view field : fields)
        row.cells.emplace_back(stripped(unquoted(field, syntax, scratch)));
    } catch (const Error&) {
      row.cells.clear();
    }
  }
  return rows;
}

bool is_number(const std::string& cell) {
  return cell.find_first_of("0123456789") != std::string::npos && could_be_number(cell);
}

/// The first rows of a file, if that is its delimiter.
struct Reading {
  Reading(const RecordReader& reader, const RecordPlace& from, const CsvSyntax& syntax,
          const CsvOptions& options)
      : syntax(syntax) {
    CsvOptions without_blanks = {.max_line_bytes = options.max_line_bytes};
    rows = rows_from(reader, from, syntax,
                     csv_lines(syntax, options.header ? without_blanks : options), kRowsToJudge);
    if (rows.empty()) return;
    const int64_t candidates = options.header && !options.skip_rows ? std::ssize(rows) : 1;
    const auto has_names = [&](const HeadRow& row) {
      return std::ranges::all_of(options.columns, [&](const auto& column) {
        return find_column(row.cells, column.first).has_value();
      });
    };
    if (options.header && options.column_names.empty() && !options.columns.empty()) {
      first = std::find_if(rows.begin(), rows.begin() + candidates, has_names) - rows.begin();
      is_named = first < candidates;
    }
    if (!is_named) first = candidates == 1 ? 0 : after_titles();
    fitting = std::ranges::count(std::span(rows).subspan(first), width(), &HeadRow::width);
  }

  int64_t width() const { return rows.empty() ? 0 : rows[first].width(); }

  /// A title has another number of fields than most rows, or is filled up to it with empty ones.
  int64_t after_titles() const {
    std::map<int64_t, int64_t> counts;
    for (const HeadRow& row : rows) ++counts[row.width()];
    int64_t usual = rows[0].width();
    for (const auto& [width, count] : counts) {
      if (count > 1 && (count > counts[usual] || (count == counts[usual] && usual == 1)))
        usual = width;
    }
    const auto is_title = [&](const HeadRow& row, const HeadRow& next) {
      if (row.width() != usual)
        return row.filled() < next.filled() || next.width() != row.width() || row.width() < usual;
      const bool is_padded = usual > 1 && row.cells.back().empty();
      return is_padded && row.filled() <= next.filled() &&
             (row.filled() == 1 || 2 * row.filled() <= usual) &&
             std::ranges::none_of(next.cells, is_number);
    };
    size_t row = 0;
    while (row + 2 < rows.size() && is_title(rows[row], rows[row + 1])) ++row;
    return rows[row].width() == usual ? static_cast<int64_t>(row) : 0;
  }

  auto merit() const {
    const int64_t body = std::ssize(rows) - first;
    int64_t numbers = 0;
    for (const HeadRow& row : std::span(rows).subspan(first))
      numbers += std::ranges::count_if(row.cells, is_number);
    return std::tuple(is_named, width() > 1 && 2 * fitting > body, fitting == body, -first, numbers,
                      width());
  }

  /// Whether most cells below the first row are numbers.
  bool is_numeric(int64_t column) const {
    int64_t balance = 0;
    for (const HeadRow& row : std::span(rows).subspan(first + 1)) {
      if (row.width() == width() && !row.cells[column].empty())
        balance += is_number(row.cells[column]) ? 1 : -1;
    }
    return balance > 0;
  }

  CsvSyntax syntax;
  std::vector<HeadRow> rows;
  int64_t first = 0;  // The header, if there is one.
  bool is_named = false;
  int64_t fitting = 0;
};

Reading best_reading(const RecordReader& reader, const RecordPlace& from, CsvSyntax syntax,
                     std::string_view delimiters, const CsvOptions& options) {
  std::vector<Reading> readings;
  for (const char delimiter : delimiters) {
    syntax.delimiter = delimiter;
    const bool is_candidate =
        reader.held().substr(from.offset - reader.place().offset, kBytesToJudge).find(delimiter) !=
        std::string_view::npos;
    if (is_candidate || delimiters.size() == 1)
      readings.emplace_back(reader, from, syntax, options);
    // The decimal mark separates fields too only if a header shows that.
    if (is_candidate && delimiters.size() > 1 && delimiter == options.decimal &&
        (!options.header || readings.back().first > 0))
      readings.pop_back();
  }
  syntax.delimiter = options.decimal == ',' ? ';' : ',';
  if (readings.empty()) return {reader, from, syntax, options};
  std::ranges::stable_sort(readings, std::greater(), &Reading::merit);
  // A file with one column may hold any other delimiter.
  if (readings[0].width() <= 1 && delimiters.size() > 1) return {reader, from, syntax, options};
  if (readings.size() > 1 && readings[0].merit() == readings[1].merit()) {
    throw data_error("both {} and {} could separate the fields; give field_delim",
                     quote({&readings[0].syntax.delimiter, 1}),
                     quote({&readings[1].syntax.delimiter, 1}));
  }
  return std::move(readings[0]);
}

/// Throws unless the row that is taken for the header is one, and those above it are titles.
void check_header(const Reading& reading) {
  const HeadRow& header = reading.rows[reading.first];
  const std::string shown = quote(stripped(header.text), 60);
  bool has_words_over_numbers = false;
  bool has_numbers = false;
  for (int64_t column = 0; column < header.width(); ++column) {
    const std::string& name = header.cells[column];
    has_numbers |= is_number(name);
    has_words_over_numbers |= !name.empty() && !parse_number<double>(name) && !is_number(name) &&
                              reading.is_numeric(column);
  }
  if (reading.first > 0) {
    const HeadRow& title = reading.rows[reading.first - 1];
    const bool stands_apart = header.start.line > title.start.line + 1 ||
                              title.width() == header.width() || header.width() > title.width() + 1;
    if (has_words_over_numbers || (stands_apart && !has_numbers)) return;
    throw data_error(
        "line {} has {} fields, and line {}, {}, has {}; say with skip_rows how many lines stand "
        "above the header, or give field_delim",
        title.start.line, title.width(), header.start.line, shown, header.width());
  }
  if (has_numbers && !has_words_over_numbers)
    throw data_error(
        "line {}, {}, looks like data and not like names; give header=False or, if it is the "
        "header, skip_rows={}",
        header.start.line, shown, header.start.line - 1);
  // With one column, no number of fields tells a title from the header.
  const auto& rows = reading.rows;
  if (header.width() == 1 && rows.size() > 3 && rows[1].width() == 1 &&
      !is_number(rows[1].cells[0]) &&
      std::all_of(rows.begin() + 2, rows.end(),
                  [](const HeadRow& row) { return row.width() == 1 && is_number(row.cells[0]); })) {
    throw data_error(
        "either of the first two lines could be the header; say with skip_rows how many lines "
        "stand above it");
  }
}

/// The place after that many lines, as far as they are held.
RecordPlace after_lines(const RecordReader& reader, RecordPlace place, int64_t count,
                        char terminator) {
  const std::string_view text = reader.held();
  for (size_t at = place.offset - reader.place().offset; count-- > 0 && at < text.size();
       ++place.line) {
    at = std::min(text.find(terminator, at), text.size() - 1) + 1;
    place.offset = reader.place().offset + static_cast<int64_t>(at);
  }
  return place;
}

std::vector<std::string> names_of(const Reading& reading, const CsvOptions& options) {
  std::vector<std::string> names = options.column_names;
  if (!names.empty() && std::ssize(names) != reading.width())
    throw data_error("there are {} column_names, but line {} has {} fields", names.size(),
                     reading.rows[reading.first].start.line, reading.width());
  if (!names.empty()) return names;
  if (options.header) return reading.rows[reading.first].cells;
  for (int64_t i = 0; i < reading.width(); ++i) names.push_back(fmt::format("column_{}", i));
  const bool are_numbered = std::ranges::all_of(options.columns, [&](const auto& column) {
    return find_column(names, column.first).has_value();
  });
  if (!are_numbered && options.columns.size() == names.size())
    std::ranges::transform(options.columns, names.begin(), &Features::value_type::first);
  return names;
}

}  // namespace

LineSyntax csv_lines(const CsvSyntax& syntax, const CsvOptions& options) {
  // With defaults, a row of nothing but delimiters has a meaning.
  const bool has_defaults =
      !options.defaults.empty() || std::ranges::any_of(options.columns, [](const auto& column) {
        return column.second.default_value.has_value();
      });
  std::string filler = std::string("\r \t\x1a") + syntax.delimiter;
  if (has_defaults) std::erase(filler, syntax.delimiter);
  return {syntax.terminator, options.max_line_bytes, filler, 0,
          syntax.has_quotes ? syntax.delimiter : '\0'};
}

CsvHead find_csv_head(RecordReader& reader, char terminator, const CsvOptions& options) {
  const int64_t lines_wanted = checked_add(options.skip_rows.value_or(0), kRowsToJudge);
  for (int64_t size = 16 << 10;
       std::ssize(reader.peek(size)) >= size && size < options.max_line_bytes; size *= 4) {
    const int64_t lines = std::ranges::count(reader.held(), terminator);
    if (lines > lines_wanted || (lines > lines_wanted - kRowsToJudge + 4 && size >= 1 << 20)) break;
  }
  expect_text(reader.held());
  RecordPlace from = after_lines(reader, reader.place(), options.skip_rows.value_or(0), terminator);
  std::string delimiters = ",\t;|";
  const std::string_view line =
      first_line(reader.held().substr(from.offset - reader.place().offset), terminator);
  if (line.size() == 5 &&
      ascii_lower(std::string(line)).starts_with("sep=")) {  // Excel's way to say it.
    delimiters = line.back();
    from = after_lines(reader, from, 1, terminator);
  }
  if (options.field_delim) delimiters = *options.field_delim;
  const Reading reading =
      best_reading(reader, from, {0, terminator, options.use_quote_delim}, delimiters, options);
  if (reading.rows.empty()) return {reading.syntax, {}, from};

  const HeadRow& first = reading.rows[reading.first];
  std::vector<std::string_view> fields;
  with_context(fmt::format("line {}", first.start.line), [&] {
    if (options.header) expect_utf8_text(first.text);
    fields = split_fields(first.text, reading.syntax);
    std::string scratch;
    for (const std::string_view field : fields) unquoted(field, reading.syntax, scratch);
  });
  if (options.header && !reading.is_named && !options.skip_rows) check_header(reading);
  CsvHead head{reading.syntax, names_of(reading, options), first.start};
  if (options.header) {
    const int64_t lines = 1 + std::count(first.text.begin(), fields.back().end(), terminator);
    head.data = after_lines(reader, first.start, lines, terminator);
  }
  head.syntax.skips_spaces = fields.size() > 1 && std::all_of(fields.begin() + 1, fields.end(),
                                                              [](std::string_view field) {
                                                                return field.starts_with(' ');
                                                              });
  return head;
}

CsvRows sample_rows(const RecordReader& reader, const CsvHead& head, const CsvOptions& options,
                    int64_t count) {
  CsvRows sample;
  for (HeadRow& row :
       rows_from(reader, head.data, head.syntax, csv_lines(head.syntax, options), count)) {
    if (row.cells.size() >= head.names.size()) sample.push_back(std::move(row.cells));
  }
  return sample;
}

std::optional<int64_t> find_column(const std::vector<std::string>& names, const std::string& name) {
  if (const auto exact = std::ranges::find(names, name); exact != names.end())
    return exact - names.begin();
  const auto is_like = [wanted =
                            ascii_lower(std::string(stripped(name)))](const std::string& other) {
    return other.size() == wanted.size() && ascii_lower(other) == wanted;
  };
  if (std::ranges::count_if(names, is_like) != 1) return std::nullopt;
  return std::ranges::find_if(names, is_like) - names.begin();
}

}  // namespace feedmill
