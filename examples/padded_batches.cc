// Sentences of different lengths become padded batches of token ids.

#include <feedmill/feedmill.h>
#include <fmt/format.h>

namespace fm = feedmill;

int main() {
  const auto sentences = fm::Tensor::of<std::string>(
      {"the mill grinds", "the grain", "slowly the mill turns", "flour"});
  const fm::Vocabulary vocabulary(
      fm::Tensor::of<std::string>({"the", "mill", "grain", "grinds", "turns"}),
      {.first_id = 4, .default_id = 3});

  const fm::Expr ids = vocabulary.lookup(fm::strings::split(fm::element()));
  const fm::Expr with_controls =
      fm::pad_along_dimension(ids, {.left_pad = std::vector{1}, .right_pad = std::vector{2}});

  for (const fm::Element& batch :
       fm::from_tensor_slices(sentences) | fm::map(with_controls) | fm::padded_batch(2)) {
    fmt::print("{} in shape {}\n", fmt::join(batch.span<int64_t>(), " "),
               fmt::join(batch.dense().shape(), " "));
  }
}
