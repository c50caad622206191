// Sparse rows travel as TensorFlow's strings, and come back as one sparse batch.

#include <feedmill/feedmill.h>
#include <fmt/format.h>

namespace fm = feedmill;

int main() {
  const fm::SparseTensor matrix(fm::Tensor::of<int64_t>({0, 1, 2, 0, 2, 3, 3, 2}, {4, 2}),
                                fm::Tensor::of<int32_t>({10, 20, 30, 40}), {4, 4});

  const fm::Dataset strings = fm::from_tensor_slices(matrix) |
                              fm::map(fm::io::serialize_sparse(fm::element())) | fm::batch(2);

  for (const fm::Element& element :
       strings | fm::map(fm::io::deserialize_many_sparse(fm::element(), fm::DType::int32))) {
    const fm::SparseTensor batch = element.sparse();
    fmt::print("values {} at {}\n", fmt::join(batch.values().span<int32_t>(), " "),
               fmt::join(batch.indices().span<int64_t>(), " "));
  }
}
