#include "feedmill/transforms/choose_from_datasets.h"

#include "feedmill/engine/signature.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/transforms/mixing_cursor.h"

namespace feedmill {
namespace {

void check_choices(const ElementSpec& spec) {
  expect_index_scalar(spec.leaf(), "each element of choice_dataset");
}

class ChoosingCursor : public MixingCursor {
 public:
  ChoosingCursor(const Pass& pass, size_t count, bool stops)
      : MixingCursor(pass, count, stops), start_(pass.from.input(count, count + 1)) {
    const Pass own = pass.unbounded_from(start_);
    const auto widened = on_good_rows(own, [=](const Block& good, int64_t) {
      check_choices(spec_of(good.columns));
      const Array numbers = as_int64(good.columns.leaf().stored().unrepeated().values);
      for (const int64_t choice : integers_of(numbers)) {
        if (std::cmp_greater_equal(choice, count) || choice < 0)
          throw data_error("the choice {} is out of range for {} datasets", choice, count);
      }
      return good.with_columns(DenseColumn::scalars(numbers));
    });
    choices_ =
        read_ahead_cursor(own, mapped_cursor(own, pass.node->op.inputs[count].open(own), widened),
                          pass.window_options());
  }

 private:
  std::optional<NoValue> step(Weave& weave, int64_t /*room*/, int64_t /*chunk_rows*/) override {
    if (is_over()) return NoValue::end;
    if (choices_made() == start_.position + block_.rows) {
      Poll<Chunk> chunk = choices_->next(kNoLimit);
      if (!chunk) return chunk.reason();
      start_ = chunk->start;
      block_ = chunk->make();
    }
    const int64_t row = choices_made() - start_.position;
    if (row < 0 || row >= block_.rows) throw misfit_state();
    if (block_.failures.empty() || !block_.error_at(row))
      return choose(block_.columns.leaf().stored().integer(block_.good_before(row)), weave);
    weave.add_failure(block_.error_at(row));
    ++choices_made();
    return std::nullopt;
  }

  Anchor state() const override {
    Anchor anchor = MixingCursor::state();
    anchor.inputs.push_back({anchor.fields[0], start_.anchor});
    return anchor;
  }

  CursorPtr choices_;
  Checkpoint start_;
  Block block_;
};

}  // namespace

Dataset choose_from_datasets(const std::vector<Dataset>& datasets, const Dataset& choices,
                             bool stop_on_empty_dataset) {
  Operator op{
      .name = "choose_from_datasets",
      .arguments = fmt::format("{}", stop_on_empty_dataset),
      .reads_values = true,
      .open =
          [=, count = datasets.size()](const Pass& pass) {
            return std::make_unique<ChoosingCursor>(pass, count, stop_on_empty_dataset);
          },
  };
  if (const auto& spec = choices.node().static_spec; has_known_ranks(spec))
    with_context(op.name, [&] { check_choices(*spec); });
  set_alternative_inputs(op, datasets);
  op.inputs.push_back(choices);
  return Dataset(std::move(op));
}

}  // namespace feedmill
