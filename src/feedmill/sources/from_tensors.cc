#include "feedmill/sources/from_tensors.h"

#include "feedmill/ops/literal.h"
#include "feedmill/sources/in_memory.h"

namespace feedmill {

Dataset from_tensors(const Element& tensors) {
  const Element settled = tensors.map(settle);
  return from_block("from_tensors", settled, settled.spec(), one_row(settled));
}

}  // namespace feedmill
