#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

struct ZipOptions {
  bool strict = false;  ///< Datasets that differ in length are an error.
};

/// The datasets' elements side by side, in the structure of the datasets, until the first ends.
Dataset zip(const Nest<Dataset>& datasets, const ZipOptions& options = {});

}  // namespace feedmill
