#include "feedmill/engine/node.h"

#include <algorithm>

namespace feedmill {

Operator Operator::tuning(std::string name, const Dataset& input) {
  return {.name = std::move(name),
          .inputs = {input},
          .cardinality = input.count(),
          .indexable = input.may_be_indexable(),
          .only_tunes = true,
          .open = [=](const Pass& pass) { return input.open(pass); },
          .fuses = true,
          .passes_share = true,
          .ends_pipeline = input.node().op.ends_pipeline,
          .fields_read = same_fields};
}

void Node::for_each(const std::function<void(const Node&)>& visit) const {
  for (const Dataset& input : op.inputs) input.node().for_each(visit);
  visit(*this);
}

bool Node::any_of(const std::function<bool(const Operator&)>& test) const {
  bool found = false;
  for_each([&](const Node& node) { found = found || test(node.op); });
  return found;
}

int64_t Node::batch_size() const {
  if (op.batch_size != 0 || op.inputs.empty() || op.regroups) return op.batch_size;
  const int64_t first = op.inputs[0].node().batch_size();
  const auto agrees = [=](const Dataset& other) { return other.node().batch_size() == first; };
  return std::all_of(op.inputs.begin() + 1, op.inputs.end(), agrees) ? first : kUnknown;
}

Columns only_fields(const Columns& columns, const Fields& wanted) {
  if (!wanted || columns.structure().form() != Structure::Form::dict) return columns;
  std::vector<Columns::Field> fields;
  for (size_t i = 0; i < columns.structure().size(); ++i) {
    const std::string& key = columns.structure().keys()[i];
    if (wanted->contains(key)) fields.emplace_back(key, columns.child(i));
  }
  return Columns::dict(std::move(fields));
}

}  // namespace feedmill
