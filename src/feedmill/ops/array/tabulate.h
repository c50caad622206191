#pragma once

#include "feedmill/runtime/parallel.h"
#include "feedmill/tensor/array.h"

namespace feedmill {

/// The array of `item(i)` for each `i` below `count`, on several threads. The work comes to that
/// many `values`.
template <class Item>
Array tabulate(int64_t count, int64_t values, const Item& item) {
  using T = decltype(item(0));
  Array array = Array::allocate(dtype_of<T>(), count);
  parallel_for(count, values, [&, out = array.mutable_data<T>()](int64_t begin, int64_t end) {
    const Item own = Item(item);  // Its captures then stay in registers.
    for (int64_t i = begin; i < end; ++i) out[i] = own(i);
  });
  return array;
}

template <class Item>
Array tabulate(int64_t count, const Item& item) {
  return tabulate(count, count, item);
}

}  // namespace feedmill
