#include "feedmill/engine/pass.h"

#include <numeric>

#include "feedmill/engine/node.h"
#include "feedmill/engine/run.h"

namespace feedmill {
namespace {

/// A block has a cost for each column. With many, that alone would keep the tasks at one row.
int task_scale_of(const Node& node) {
  constexpr int kColumnsPerScale = 50;
  constexpr int kLargestScale = 20;
  int columns = 0;
  node.for_each([&](const Node& earlier) {
    if (earlier.static_spec)
      columns = std::max(columns, static_cast<int>(earlier.static_spec->leaves().size()));
  });
  return std::clamp(columns / kColumnsPerScale, 1, kLargestScale);
}

}  // namespace

Pass Pass::selecting(Selection inner) const {
  Pass pass = *this;
  if (selection) {
    inner = {selection->size,
             [outer = selection, then = std::move(inner.to_indices)](std::span<int64_t> positions) {
               outer->to_indices(positions);
               then(positions);
             }};
  }
  pass.selection = std::make_shared<Selection>(std::move(inner));
  return pass;
}

std::vector<int64_t> Pass::written_positions(int64_t position, int64_t count) const {
  std::vector<int64_t> positions(count);
  std::ranges::iota(positions, position);
  if (selection) selection->to_indices(positions);
  return positions;
}

const std::string& Pass::operator_name() const { return node->op.name; }

std::span<const uint64_t> Pass::seeds() const { return run->seeds_of(*node); }

WindowOptions Pass::window_options(int stage) const {
  return {.priority = 2 * node->depth + stage,
          .task_scale = task_scale_of(*node),
          .pacer = run->pacer_of(*node, stage),
          .meter = meter()};
}

const Fields& Pass::wanted_fields() const { return run->wanted_fields_of(*node); }

const std::shared_ptr<Meter>& Pass::meter() const { return run->meter_of(*node); }

}  // namespace feedmill
