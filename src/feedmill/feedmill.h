#pragma once

// All that a program needs to build and run pipelines. To write an operator, include
// feedmill/engine/node.h and feedmill/engine/stages.h as well.

#include "feedmill/engine/dataset.h"
#include "feedmill/functions.h"
#include "feedmill/ops/operators.h"
#include "feedmill/ops/strings/vocabulary.h"
#include "feedmill/serialization/saved_expression.h"
#include "feedmill/serialization/sparse_tensors_map.h"
#include "feedmill/sources/from_generator.h"
#include "feedmill/sources/from_sparse_tensor_slices.h"
#include "feedmill/sources/from_tensor_slices.h"
#include "feedmill/sources/from_tensors.h"
#include "feedmill/sources/range.h"
#include "feedmill/sources/text_line_dataset.h"
#include "feedmill/transforms/assign.h"
#include "feedmill/transforms/batch.h"
#include "feedmill/transforms/filter.h"
#include "feedmill/transforms/map.h"
#include "feedmill/transforms/padded_batch.h"
#include "feedmill/transforms/prefetch.h"
#include "feedmill/transforms/repeat.h"
#include "feedmill/transforms/shuffle.h"
#include "feedmill/transforms/split.h"
#include "feedmill/transforms/take.h"
#include "feedmill/transforms/unbatch.h"
#include "feedmill/transforms/with_options.h"
