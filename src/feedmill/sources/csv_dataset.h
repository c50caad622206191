#pragma once

#include "feedmill/serialization/csv_options.h"
#include "feedmill/sources/filenames.h"

namespace feedmill {

/// A dict for each row of CSV or TSV files. The first files fix the columns and their dtypes; each
/// file may have its own delimiter, and its columns in its own order.
Dataset CsvDataset(const Filenames& filenames, const CsvOptions& options = {},
                   const ReadOptions& reading = {});

}  // namespace feedmill
