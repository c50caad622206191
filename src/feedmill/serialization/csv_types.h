#pragma once

#include "feedmill/serialization/csv_head.h"

// What the first rows of a CSV file show of its values.

namespace feedmill {

/// A column of a sample, and its dtype if that is known.
struct SampledColumn {
  std::string name;
  int64_t field;
  std::optional<DType> dtype;
};

/// The dialect with the decimal mark of the sample's numbers. Where they show none, it is that of
/// `usual`, if that has the same delimiter. Throws if it cannot be told.
CsvDialect find_dialect(const CsvSyntax& syntax, const CsvRows& sample,
                        std::span<const SampledColumn> columns, const CsvOptions& options,
                        const std::optional<CsvDialect>& usual);

/// Finds the narrowest of bool, int64, float64 and string that keeps all of a column's cells.
class DTypeSurvey {
 public:
  void add(const std::string& cell, const CsvDialect& dialect);

  /// `fill` is the default, or null. Throws if numbers mix with words such as "NA", or have units.
  DType dtype(const Value* fill) const;

 private:
  int64_t gaps_ = 0;
  int64_t bools_ = 0;
  int64_t integers_ = 0;
  int64_t huge_integers_ = 0;
  int64_t reals_ = 0;
  int64_t texts_ = 0;
  bool has_long_integers_ = false;  // That float64 would round.
  std::string na_word_;
  std::string decorated_;
};

}  // namespace feedmill
