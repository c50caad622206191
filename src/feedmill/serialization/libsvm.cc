#include "feedmill/serialization/libsvm.h"

#include <cmath>

#include "feedmill/io/lines.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/ops/strings/numbers.h"
#include "feedmill/serialization/words.h"

namespace feedmill {
namespace {

constexpr std::string_view kQid = "qid:";

/// Takes the next word off a line, or "" at its end or at a comment.
std::string_view take_word(std::string_view& line) {
  line = without_leading_space(line);
  size_t length = 0;
  while (length < line.size() && !is_ascii_space(line[length]) && line[length] != '#') ++length;
  return {std::exchange(line, line.substr(length)).data(), length};
}

/// A line's labels and its qid, without "qid:". Leaves its entries.
std::pair<std::string_view, std::optional<std::string_view>> take_head(std::string_view& line) {
  std::string_view rest = line;
  std::string_view labels = take_word(rest);
  if (!labels.contains(':'))
    line = rest;
  else
    labels = {}, rest = line;
  const std::string_view qid = without_leading_space(rest).starts_with(kQid) ? take_word(rest) : "";
  if (qid.empty()) return {labels, std::nullopt};
  line = rest;
  return {labels, qid.substr(kQid.size())};
}

template <class T>
T number_in(std::string_view text, std::string_view what) {
  if (T number{}; parse_short_number(text.data(), text.size(), '.', number)) return number;
  if (const std::optional<T> number = parse_number<T>(text)) return *number;
  throw data_error("{} is not a valid {}; a LIBSVM line is `label index:value index:value`",
                   quote(text), what);
}

template <class T>
class LibsvmParser {
 public:
  LibsvmParser(const LibsvmLayout& layout, int64_t rows, int64_t bytes)
      : layout_(layout),
        rows_(rows),
        labels_(layout.dtype, rows),
        qids_(DType::int64, rows),
        indices_(DType::int64, bytes / 10),
        values_(layout.dtype, bytes / 10),
        sizes_(DType::int64, rows) {
    label_splits_.append_int64(0);
    entry_splits_.append_int64(0);
  }

  void add(std::string_view line, bool wants_entries) {
    const auto [labels, qid] = take_head(line);
    add_labels(labels);
    if (qid.has_value() != layout_.has_qid)
      throw data_error("the line has {} qid, unlike the first lines", qid ? "a" : "no");
    if (qid) qids_.append_int64(number_in<int64_t>(*qid, "qid"));
    if (wants_entries) add_entries(line);
  }

  Columns finish(WantedFields wanted) {
    std::vector<Columns::Field> fields;
    if (is_wanted(wanted, "label")) {
      Tree labels{{rows_}, labels_.finish()};
      if (layout_.is_multilabel) labels.axes.push_back(Axis::ragged(label_splits_.finish()));
      fields.emplace_back("label", ragged_rows(labels));
    }
    if (is_wanted(wanted, "features")) {
      const Layout entries = Layout::from_offsets(entry_splits_.finish());
      const DenseColumn sizes =
          layout_.num_features
              ? DenseColumn::repeated(Tensor::of<int64_t>({*layout_.num_features}), rows_)
              : DenseColumn{Layout::uniform(rows_, {1}), sizes_.finish()};
      fields.emplace_back("features",
                          Column::sparse({entries.with_inner_shape({1}), indices_.finish()},
                                         {entries, values_.finish()}, sizes));
    }
    if (layout_.has_qid && is_wanted(wanted, "qid"))
      fields.emplace_back("qid", DenseColumn::scalars(qids_.finish()));
    return Columns::dict(std::move(fields));
  }

 private:
  void add_labels(std::string_view labels) {
    if (!layout_.is_multilabel && (labels.empty() || labels.contains(',')))
      throw data_error("the line has {}; give multilabel=True if lines have any number",
                       labels.empty() ? "no label" : "the labels " + quote(labels));
    for (size_t at = 0; at <= labels.size() && !labels.empty();) {
      const std::string_view text = labels.substr(at, labels.find(',', at) - at);
      const T label = *labels_.extend<T>(1) = number_in<T>(text, "label");
      if (const auto whole = std::abs(label) >= 0x1p24 ? parse_number<int64_t>(text) : std::nullopt;
          whole && static_cast<long double>(label) != static_cast<long double>(*whole)) {
        throw data_error("{} cannot hold the label {}; give a wider dtype", name_of(layout_.dtype),
                         text);
      }
      at += text.size() + 1;
    }
    label_splits_.append_int64(labels_.size());
  }

  /// Reads ` index:value` if both are plain and the index is short, and gives what follows.
  [[gnu::always_inline]] static const char* read_plain_entry(const char* at, const char* end,
                                                             int64_t& index, T& value) {
    const int digits = Digits::at(at + 1).first_other();
    const char* const text = at + digits + 2;
    if (*at != ' ' || digits == 0 || text >= end || text[-1] != ':') return nullptr;
    index = static_cast<int64_t>(Digits(at + 1, digits).value());
    // A value is short if one of its first nine characters is a space, or comes before that in
    // ASCII.
    const auto word = item_at<uint64_t>(text + 1);
    const int length =
        1 + std::countr_zero((word - 0x2121212121212121) & ~word & 0x8080808080808080) / 8;
    if (length <= 8 && text + length <= end && parse_short_number(text, length, '.', value))
      return text + length;
    const auto result = fast_float::from_chars(text, end, value);
    return result.ec == std::errc() && (result.ptr == end || *result.ptr == ' ') ? result.ptr
                                                                                 : nullptr;
  }

  void add_entries(std::string_view line) {
    const int64_t first = indices_.size();
    int64_t largest = -1;
    bool rises = true;
    for (const char *at = line.data(), *end = at + line.size(); at != end;) {
      int64_t index = 0;
      T value{};
      if (const char* next = read_plain_entry(at, end, index, value)) [[likely]] {
        at = next;
      } else {
        std::string_view rest(at, end);
        const std::string_view word = take_word(rest);
        if (word.empty()) break;
        const size_t colon = word.find(':');
        index = number_in<int64_t>(
            colon == std::string_view::npos ? word.substr(0, 0) : word.substr(0, colon),
            colon == std::string_view::npos ? "index before " + quote(word) : "index");
        value = number_in<T>(word.substr(colon + 1), "value");
        if (index < 0 || index == kNoLimit) throw data_error("the index {} is out of range", index);
        at = rest.data();
      }
      rises &= index > largest;
      largest = std::max(largest, index);
      indices_.append_int64(index);
      *values_.extend<T>(1) = value;
    }
    if (largest >= layout_.num_features.value_or(kNoLimit))
      throw data_error(
          "the index {} is not below num_features, which is {}; indices are kept as they are "
          "written",
          largest, *layout_.num_features);
    if (!rises) check_no_repeats({indices_.data<int64_t>() + first, indices_.size() - first, 1});
    entry_splits_.append_int64(indices_.size());
    sizes_.append_int64(largest + 1);
  }

  const LibsvmLayout& layout_;
  int64_t rows_;
  ArrayBuilder labels_;
  ArrayBuilder label_splits_{DType::int64, rows_ + 1};
  ArrayBuilder qids_;
  ArrayBuilder indices_;
  ArrayBuilder values_;
  ArrayBuilder entry_splits_{DType::int64, rows_ + 1};
  ArrayBuilder sizes_;
};

template <class T>
Columns parse_as(const Array& records, char terminator, const LibsvmLayout& layout,
                 WantedFields wanted) {
  LibsvmParser<T> parser(layout, records.size(), records.nbytes());
  const bool wants_entries = is_wanted(wanted, "features");
  for (int64_t row = 0; row < records.size(); ++row)
    parser.add(first_line(records.string_at(row), terminator), wants_entries);
  return parser.finish(wanted);
}

}  // namespace

void LibsvmLayout::observe(std::string_view line) {
  const auto [labels, qid] = take_head(line);
  has_qid |= qid.has_value();
  is_multilabel |= labels.contains(',') && line.contains(':');
}

ElementSpec LibsvmLayout::spec() const {
  const ElementSpec spec{
      {"label", is_multilabel ? Spec::ragged(dtype, {kUnknown}, 0) : Spec::dense(dtype, {})},
      {"features", Spec::sparse(dtype, {num_features.value_or(kUnknown)})}};
  return has_qid ? spec.with("qid", Spec::dense(DType::int64, {})) : spec;
}

Columns parse_libsvm(const Array& records, char terminator, const LibsvmLayout& layout,
                     WantedFields wanted) {
  return (layout.dtype == DType::float32 ? parse_as<float> : parse_as<double>)(records, terminator,
                                                                               layout, wanted);
}

}  // namespace feedmill
