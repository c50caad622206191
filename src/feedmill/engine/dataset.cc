#include "feedmill/engine/dataset.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/signature.h"

namespace feedmill {
namespace {

std::optional<ElementSpec> infer(const Operator& op, const std::optional<ElementSpec>& input) {
  if (!op.spec) return op.signature ? op.signature->declared() : input;
  if (!input) return std::nullopt;
  return with_context(op.name, [&] { return op.spec(*input); });
}

}  // namespace

Operator Operator::tuning(std::string name, const Dataset& input) {
  return {.name = std::move(name),
          .inputs = {input},
          .cardinality = input.cardinality(),
          .indexable = input.is_indexable(),
          .only_tunes = true,
          .open = [=](const Pass& pass) { return input.open(pass); }};
}

void Node::for_each(const std::function<void(const Node&)>& visit) const {
  for (const Dataset& input : op.inputs) input.node().for_each(visit);
  visit(*this);
}

Dataset::Dataset(Operator op) {
  int depth = 0;
  for (const Dataset& input : op.inputs) depth = std::max(depth, input.node().depth + 1);
  if (depth >= kMaxDepth) throw argument_error("a pipeline has at most {} operators", kMaxDepth);
  auto spec = infer(op, op.inputs.empty() ? ElementSpec() : op.inputs[0].node().static_spec);
  node_.reset(new Node{std::move(op), depth, std::move(spec)});
}

std::optional<ElementSpec> Dataset::known_spec() const {
  if (node_->static_spec) return node_->static_spec;
  const Operator& op = node_->op;
  const auto input = op.inputs.empty() ? ElementSpec() : op.inputs[0].known_spec();
  if (!input && op.spec) return std::nullopt;
  auto spec = infer(op, input);
  if (!spec && op.signature && op.signature->is_fixed()) return op.signature->fixed();
  return spec;
}

Dataset Dataset::undecided_part() const {
  const Operator& op = node_->op;
  return op.inputs.empty() || op.inputs[0].known_spec() ? *this : op.inputs[0].undecided_part();
}

ElementSpec Dataset::element_spec() const {
  for (;;) {
    if (auto spec = known_spec()) return *spec;
    const Dataset part = undecided_part();
    if (!part.peek()) {
      throw argument_error("{}: there is no element to tell the spec; give output_signature",
                           part.node_->op.name);
    }
  }
}

int64_t Dataset::cardinality() const { return node_->op.cardinality; }

bool Dataset::is_indexable() const { return node_->op.indexable; }

std::optional<Element> Dataset::peek() const { return iterator({.peek = true}).next(); }

CursorPtr Dataset::open(Pass pass) const {
  pass.node = node_.get();
  return node_->op.open(pass);
}

}  // namespace feedmill
