#include "feedmill/sources/from_tensor_slices.h"

#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/literal.h"
#include "feedmill/sources/in_memory.h"

namespace feedmill {

Dataset from_tensor_slices(const Element& tensors) {
  const std::string name = "from_tensor_slices";
  return with_context(name, [&] {
    const Element settled = tensors.map(settle);
    const ElementSpec spec = unstacked_spec(settled.spec());
    return from_block(name, settled, spec, unstack_block(one_row(settled)));
  });
}

}  // namespace feedmill
