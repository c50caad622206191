#pragma once

#include <feedmill/engine/nested.h>
#include <feedmill/feedmill.h>

#include <fstream>

namespace fm = feedmill;

/// Between them, they have each operator with a state of its own. Writes two files to the folder.
inline std::vector<fm::Dataset> stateful_pipelines(const std::string& folder) {
  using fm::element;
  using fm::Tensor;
  const std::vector<std::string> files = {folder + "/lines-1", folder + "/lines-2"};
  std::ofstream(files[0]) << "1\n2\n3\n";
  std::ofstream(files[1]) << "4\n\n5";
  const fm::Dataset numbers = fm::range(20) | fm::filter(element() % 5 != 0);
  const fm::Dataset rows =
      numbers | fm::map(fm::call_op("range", std::array{fm::Argument(element() % 4)}, {}));
  const auto nested = [](const fm::Element& n) {
    return fm::range(n.item<int64_t>() % 4) | fm::shuffle({.buffer_size = 2});
  };
  const fm::Dataset fields = rows | fm::map({{"ids", element()}});
  const fm::Expr length = fm::size(element());

  return std::vector{
      numbers | fm::shuffle({.buffer_size = 4, .seed = 1}) | fm::repeat(3) | fm::batch(3),
      fm::range(9) | fm::shuffle({.seed = 1}) | fm::repeat(-1) | fm::skip(2) | fm::enumerate(),
      fm::TextLineDataset(files) | fm::repeat(2) | fm::ignore_errors() | fm::shard(2, 1),
      fm::TextLineDataset(files, {}, {.num_parallel_reads = 2}) | fm::take(4) | fm::cache(),
      numbers | fm::interleave(nested, {.cycle_length = 2, .block_length = 2}),
      numbers | fm::concatenate(numbers) | fm::unique() | fm::take_while(element() < 18),
      fm::zip(fm::Nest<fm::Dataset>::tuple({numbers, fm::counter()})) |
          fm::distribute(1, 3, fm::Remainder::keep),
      fm::sample_from_datasets({numbers, fm::range(5)}, {.seed = 1}),
      fm::choose_from_datasets({numbers, numbers}, fm::range(2) | fm::repeat(9), false),
      numbers |
          fm::scan(Tensor::scalar<int64_t>(0), fm::Expr::nest(fm::Nest<fm::Expr>::tuple(
                                                   {element()[0] + element()[1], element()[0]}))),
      numbers | fm::batch(4) | fm::rebatch({3, 2}) | fm::unbatch(),
      numbers | fm::window(3, {.shift = 2, .stride = 2}) | fm::flat_map(fm::as_dataset),
      numbers | fm::rejection_resample(element() % 2, {0.3, 0.7}, {.seed = 1}),
      rows | fm::bucket_by_sequence_length(length, {2}, {2, 3}, {.max_wait = 5}),
      rows | fm::batch_by_tokens(6, length),
      fields | fm::pack(4, {fm::PackMode::concat}),
      fields | fm::pack(4, {fm::PackMode::next_fit}),
      fields | fm::pack(4, {.mode = fm::PackMode::best_fit, .buffer_size = 3})};
}
