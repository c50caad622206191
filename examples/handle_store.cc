// Sparse rows wait in a store, while their handles are shuffled and batched.

#include <feedmill/feedmill.h>
#include <fmt/format.h>

namespace fm = feedmill;

int main() {
  const fm::SparseTensor matrix(fm::Tensor::of<int64_t>({0, 1, 2, 0, 2, 3, 3, 2}, {4, 2}),
                                fm::Tensor::of<int32_t>({10, 20, 30, 40}), {4, 4});
  const auto store = fm::SparseTensorsMap::shared("rows");

  const fm::Dataset handles = fm::from_tensor_slices(matrix) | fm::map(store.add(fm::element()));
  const fm::Dataset batches = handles | fm::shuffle({.buffer_size = 4, .seed = 1}) | fm::batch(2) |
                              fm::map(store.take_many(fm::element(), {.dtype = fm::DType::int32}));

  for (const fm::Element& element : batches) {
    const fm::SparseTensor batch = element.sparse();
    fmt::print("values {} at {}\n", fmt::join(batch.values().span<int32_t>(), " "),
               fmt::join(batch.indices().span<int64_t>(), " "));
  }
  fmt::print("{} entries are left\n", store.size());
}
