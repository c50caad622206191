#include "feedmill/engine/dataset.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"

namespace feedmill {
namespace {

std::optional<ElementSpec> infer(const Operator& op, const std::optional<ElementSpec>& input) {
  if (!op.spec) return op.signature ? op.signature->declared() : input;
  if (!input) return std::nullopt;
  return with_context(op.name, [&] { return op.spec(*input); });
}

/// What Operator::spec gets, if `spec_of` knows each input's.
template <class SpecOf>
std::optional<ElementSpec> input_spec(const Operator& op, const SpecOf& spec_of) {
  std::vector<ElementSpec> specs;
  for (const Dataset& input : op.inputs) {
    std::optional<ElementSpec> spec = spec_of(input);
    if (!spec) return std::nullopt;
    specs.push_back(std::move(*spec));
  }
  return specs.empty()       ? ElementSpec()
         : specs.size() == 1 ? specs[0]
                             : ElementSpec::tuple(std::move(specs));
}

/// Charges an operator's planning and making to its meter.
class MeteredCursor : public Cursor {
 public:
  MeteredCursor(const Pass& pass, CursorPtr own)
      : Cursor(pass), own_(std::move(own)), meter_(pass.meter()) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    const Meter::Scope charged(meter_.get());
    Poll<Chunk> chunk = own_->next(max_rows);
    if (!chunk) return chunk;
    chunk->make = [meter = meter_, counts = !pass().node->op.is_helper,
                   make = std::move(chunk->make)] {
      const Meter::Scope charged(meter.get());
      Block block = make();
      if (counts) meter->rows += block.rows, meter->bytes += block.nbytes();
      return block;
    };
    return chunk;
  }

  CursorPtr own_;
  std::shared_ptr<Meter> meter_;
};

}  // namespace

Dataset::Dataset(Operator op) {
  int depth = 0;
  int64_t size = 1;
  for (const Dataset& input : op.inputs) {
    depth = std::max(depth, input.node().depth + 1);
    size += input.node().size;
    if (input.node().op.ends_pipeline && !op.only_tunes)
      throw argument_error("{}: distribute must be last; put {} before it", op.name, op.name);
  }
  if (depth >= kMaxDepth)
    throw argument_error("a pipeline has at most {} operators in a row", kMaxDepth);
  if (size > kMaxOperators)
    throw argument_error("a pipeline has at most {} operators", kMaxOperators);
  auto spec =
      infer(op, input_spec(op, [](const Dataset& input) { return input.node().static_spec; }));
  node_.reset(new Node{std::move(op), depth, size, std::move(spec)});
}

std::optional<ElementSpec> Dataset::known_spec() const {
  if (node_->static_spec) return node_->static_spec;
  const Operator& op = node_->op;
  const auto input = input_spec(op, std::mem_fn(&Dataset::known_spec));
  if (!input && op.spec) return std::nullopt;
  auto spec = infer(op, input);
  if (!spec && op.signature && op.signature->is_fixed()) return op.signature->fixed();
  return spec;
}

Dataset Dataset::undecided_part() const {
  const Operator& op = node_->op;
  if (op.signature && !op.spec) return *this;
  for (const Dataset& input : op.inputs) {
    if (!input.known_spec()) return input.undecided_part();
  }
  return *this;
}

std::string Dataset::explain() const { return Plan(*node_).explain(); }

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

const Count& Dataset::count() const { return node_->op.cardinality; }

bool Dataset::may_be_indexable() const { return node_->op.indexable; }

std::optional<Element> Dataset::peek() const { return iterator({.peek = true}).next(); }

CursorPtr Dataset::open(Pass pass) const {
  if (pass.node != nullptr && pass.node != node_.get() && !pass.node->op.passes_share)
    pass.share = {};
  pass.node = node_.get();
  CursorPtr cursor = node_->op.open(pass);
  return pass.run->is_nested() ? std::move(cursor)
                               : std::make_unique<MeteredCursor>(pass, std::move(cursor));
}

}  // namespace feedmill
