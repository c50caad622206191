#include "feedmill/io/lines.h"

#include <algorithm>
#include <bitset>

#include "feedmill/io/errand.h"
#include "feedmill/io/open_input.h"
#include "feedmill/io/text_mask.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

/// Whether zeros and other bytes take turns at the start, as in Latin letters of two bytes each.
bool is_utf16(std::string_view head) {
  head = head.substr(0, 16);
  return head.size() >= 3 && std::ranges::adjacent_find(head, [](char a, char b) {
                               return (a == 0) == (b == 0);
                             }) == head.end();
}

class LineCutter : public Cutter {
 public:
  explicit LineCutter(LineSyntax syntax) : syntax_(std::move(syntax)) {
    if (!syntax_.filler) return;
    for (const unsigned char c : *syntax_.filler + syntax_.terminator + syntax_.comment)
      may_start_blank_.set(c);
  }

  std::string describe() const override {
    return fmt::format("lines {:d} {} {} {:d} {:d}", syntax_.terminator, syntax_.max_bytes,
                       syntax_.filler ? quote(*syntax_.filler) : "", syntax_.comment,
                       syntax_.delimiter);
  }

  std::unique_ptr<Cutter> fresh() const override { return std::make_unique<LineCutter>(syntax_); }

  std::optional<int64_t> guess_start(std::string_view bytes) const override {
    const size_t end = bytes.find(syntax_.terminator);
    return end == kNotFound ? std::nullopt : std::optional<int64_t>(end + 1);
  }

  void cut(std::string_view held, bool is_last, Cuts& cuts) override {
    for (size_t at = scanned_; at < held.size(); at += kStep) scan(held, at, cuts);
    const std::string_view rest = held.substr(cuts.next.offset);
    scanned_ = rest.size();
    check_line_length(std::ssize(rest), syntax_.max_bytes,
                      is_quoted_ ? "; a quote in it is still open" : "");
    if (is_last && is_quoted_)
      throw data_error(
          "a quote is never closed; if quotes are plain text here, give use_quote_delim=False");
    if (is_last && rest.find_first_not_of('\r') != kNotFound) {
      end_line(held, std::ssize(held), cuts);
      scanned_ = 0;
    }
  }

 private:
  static constexpr size_t kStep = 16 << 10;

  /// Ends the lines in one step from `at` on.
  void scan(std::string_view held, size_t at, Cuts& cuts) {
    const std::string_view text = held.substr(at, kStep);
    TextMask stops(text, syntax_.terminator);
    const TextMask quotes(syntax_.delimiter != 0 ? text : "", '"');
    if (quotes.found() > 0) {
      if (scan_regular_quotes(held, at, stops, quotes, cuts)) return;
      stops.add(quotes);
    }
    for (const uint32_t mark : stops.places().all) {
      const size_t place = at + mark;
      if (held[place] == syntax_.terminator) {
        see_terminator(held, place, is_quoted_, cuts);
      } else {
        see_quote(held.substr(cuts.next.offset, place - cuts.next.offset));
      }
    }
  }

  /// Does nothing unless every other quote opens, so that none needs a look of its own.
  bool scan_regular_quotes(std::string_view held, size_t at, const TextMask& ends,
                           const TextMask& quotes, Cuts& cuts) {
    const std::string_view text = held.substr(at, kStep);
    const TextMask delimiters(text, syntax_.delimiter);
    TextMask quoted(text);
    QuotedStretches stretches{is_quoted_};
    Successors may_open{opens_after(held.substr(cuts.next.offset, at - cuts.next.offset))};
    uint64_t astray = 0;
    for (size_t i = 0, end = quoted.word_count(); i < end; ++i) {
      const uint64_t inside = stretches(quotes[i]);
      astray |= quotes[i] & inside & ~may_open(ends[i] | delimiters[i] | quotes[i]);
      quoted[i] = inside;
    }
    if (astray != 0) return false;
    for (const uint32_t mark : ends.places().all)
      see_terminator(held, at + mark, quoted.has(mark), cuts);
    is_quoted_ = stretches.is_open != 0;
    if (!is_quoted_ && text.back() == '"') closed_at_ = at + text.size() - 1 - cuts.next.offset;
    return true;
  }

  /// A quote opens only at the start of a field, or right after one that closed: `5" disk` is text.
  bool opens_after(std::string_view before) const {
    const size_t last = syntax_.delimiter == ' ' ? before.size() - 1 : before.find_last_not_of(' ');
    return last == kNotFound || before[last] == syntax_.delimiter ||
           closed_at_ == before.size() - 1;
  }

  void see_quote(std::string_view before) {
    if (is_quoted_) closed_at_ = before.size();
    is_quoted_ = !is_quoted_ && opens_after(before);
  }

  [[gnu::always_inline]] void see_terminator(std::string_view held, size_t place, bool is_quoted,
                                             Cuts& cuts) {
    if (is_quoted) {
      ++inner_lines_;
    } else {
      end_line(held, static_cast<int64_t>(place), cuts);
      ++cuts.next.offset;
    }
  }

  [[gnu::noinline]] bool is_blank(std::string_view line) const {
    const size_t first = line.find_first_not_of(*syntax_.filler);
    return first == kNotFound || (syntax_.comment != 0 && line[first] == syntax_.comment);
  }

  [[gnu::always_inline]] void end_line(std::string_view held, int64_t end, Cuts& cuts) {
    RecordPlace& next = cuts.next;
    check_line_length(end - next.offset, syntax_.max_bytes);
    if (!may_start_blank_[static_cast<uint8_t>(held[next.offset])] ||
        !is_blank(held.substr(next.offset, end - next.offset))) {
      cuts.lines.add(next.record, next.line);
      cuts.add_record(next.offset);
    }
    next.offset = end;
    next.line += 1 + std::exchange(inner_lines_, 0);
    closed_at_ = kNotFound;
  }

  LineSyntax syntax_;
  std::bitset<256> may_start_blank_;
  // Of the record that is not whole yet.
  size_t scanned_ = 0;
  bool is_quoted_ = false;
  size_t closed_at_ = kNotFound;
  int64_t inner_lines_ = 0;
};

}  // namespace

std::unique_ptr<Cutter> line_cutter(const LineSyntax& syntax) {
  return std::make_unique<LineCutter>(syntax);
}

Cuts whole_lines(std::string_view text, bool is_last, const LineSyntax& syntax, int64_t line) {
  Cuts cuts{{.line = line}};
  try {
    LineCutter(syntax).cut(text, is_last, cuts);
  } catch (const Error&) {  // Reading the file reports it in its place.
  }
  return cuts;
}

char start_text(RecordReader& reader) {
  using namespace std::string_view_literals;
  constexpr size_t kHeadBytes = 64 << 10;
  reader.go_to({.line = 1});
  while (reader.held().size() < kHeadBytes && !reader.held().contains('\n') && reader.read_more()) {
  }
  const std::string_view head = reader.held().substr(0, kHeadBytes);
  const bool is_utf32 = head.starts_with("\xff\xfe\0\0"sv) || head.starts_with("\0\0\xfe\xff"sv);
  if (is_utf32 || head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    throw data_error(
        "the file starts with the byte-order mark of UTF-{0}; give encoding=\"utf-{0}\"",
        is_utf32 ? 32 : 16);
  }
  if (is_utf16(head))
    throw data_error("the file looks like UTF-16; give encoding=\"utf-16-{}\"",
                     head[0] == 0 ? "be" : "le");
  if (head.starts_with("\xef\xbb\xbf")) reader.go_to({.offset = 3, .line = 1});
  return !head.contains('\n') && head.contains('\r') ? '\r' : '\n';
}

Array bare_lines(const Array& framed, char terminator) {
  const auto* starts = framed.data<int64_t>();
  const std::string_view text(framed.characters() + starts[0], starts[framed.size()] - starts[0]);
  ArrayBuilder lines(DType::string, framed.size(), std::ssize(text));
  const bool has_returns = terminator == '\n' && text.contains('\r');
  for (int64_t i = 0; i < framed.size(); ++i) {
    std::string_view line = framed.string_at(i);
    if (line.ends_with(terminator)) line.remove_suffix(1);
    if (has_returns) {
      std::ranges::remove_copy(
          line, lines.extend_string(std::ssize(line) - std::ranges::count(line, '\r')), '\r');
    } else {
      lines.append_substring(framed, starts[i], std::ssize(line));
    }
  }
  return lines.finish();
}

Array read_lines(const std::string& path) {
  return with_path(path, [&] {
    return result_of_errand([path](const std::stop_token& stop) {
      RecordReader reader(open_input(path, {}, stop).content);
      const char terminator = start_text(reader);
      LineCutter cutter({terminator});
      ArrayBuilder lines(DType::string);
      while (const auto records = reader.next(cutter))
        lines.append(bare_lines(records->framed, terminator));
      return lines.finish();
    });
  });
}

}  // namespace feedmill
