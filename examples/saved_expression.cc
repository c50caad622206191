// Runs the preprocessing that saved_expression.py saved on a request, as a server would.

#include <feedmill/feedmill.h>
#include <fmt/format.h>

namespace fm = feedmill;

int main(int argc, char** argv) {
  if (argc != 2) return fmt::print(stderr, "usage: saved_expression FILE\n"), 2;
  const fm::Expr preprocessing = fm::io::load_expression(argv[1]);

  const fm::Element request = {
      {"price", fm::Tensor::of<float>({15, 99})},
      {"clicks", fm::SparseTensor(fm::Tensor::of<int64_t>({0, 0, 0, 1, 1, 0}, {3, 2}),
                                  fm::Tensor::of<std::string>({"a", "b", "c"}), {2, 2})},
      {"titles",
       fm::RaggedTensor::from_row_lengths(fm::Tensor::of<std::string>({"The", "Mill", "Flour"}),
                                          fm::Tensor::of<int64_t>({2, 1}))}};
  const fm::Element features = fm::evaluate(preprocessing, request);

  fmt::print("price: {}\n", fmt::join(features["price"].span<int32_t>(), " "));
  fmt::print("clicks: {}\n", fmt::join(features["clicks"].span<int64_t>(), " "));
  fmt::print("titles: {}\n", fmt::join(features["titles"].span<int64_t>(), " "));
}
