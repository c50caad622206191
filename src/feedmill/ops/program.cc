#include "feedmill/ops/program.h"

#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/telling_rows.h"

namespace feedmill {
namespace {

using Form = ExprNode::Form;

/// Thrown inside inference when only the data can tell.
struct Undecided {};

const Value* literal_in(const ExprNode& node) {
  const bool bare = node.form == Form::constant && node.constant.structure().is_leaf();
  return bare && node.constant.leaf().is_literal() ? &node.constant.leaf() : nullptr;
}

/// Ops see the rows of a ragged matrix as the dense values that they are.
template <class T>
T as_operand(T value, int64_t ragged_rank) {
  if (value.kind == Kind::ragged && ragged_rank == 0) value.kind = Kind::dense;
  return value;
}

struct SpecDomain {
  using Leaf = Spec;

  static Spec constant(const Value& value) { return value.spec(); }
  static DType dtype(const Spec& spec) { return spec.dtype; }
  static void finish(Spec& /*spec*/) {}

  static ElementSpec apply(const Op& op, std::vector<Spec> args, const Step& /*step*/) {
    for (Spec& arg : args) {
      if (!arg.shape) throw Undecided{};
      arg = as_operand(arg, arg.ragged_rank);
    }
    ElementSpec result = with_context(op.name(), [&] { return op.definition().rule(op, args); });
    if (result.is_none()) throw Undecided{};
    return result;
  }
};

/// A column, and element-wise work on its stored values that waits for more to join it.
struct Deferred {
  Column column;
  TileLoops loops = {};
};

struct ColumnDomain {
  using Leaf = Deferred;

  Deferred constant(const Value& value) const { return {Column::repeated(value, rows)}; }
  static DType dtype(const Deferred& x) {
    return x.loops.empty() ? x.column.dtype() : x.loops.back().result;
  }
  static void finish(Deferred& x) {
    Array& values = x.column.parts[0].values;
    values = run_tile_loops(std::move(values), std::exchange(x.loops, {}));
  }

  static Nest<Deferred> wrap(Columns columns) {
    return std::move(columns).transform([](Column column) { return Deferred{std::move(column)}; });
  }

  Nest<Deferred> apply(const Op& op, std::vector<Deferred> args, const Step& step) {
    std::vector<Spec> specs;
    specs.reserve(args.size());
    for (Deferred& arg : args) {
      const int64_t ragged_rank = arg.column.ragged_rank();
      arg.column = as_operand(std::move(arg.column), ragged_rank);
      specs.push_back(with_dtype(arg.column.spec(), dtype(arg)));
    }
    const ElementSpec result =
        with_context(op.name(), [&] { return op.definition().rule(op, specs); });
    if (Deferred* fused = try_to_fuse(op, args)) return std::move(*fused);
    std::vector<Column> columns;
    columns.reserve(args.size());
    for (Deferred& arg : args) {
      finish(arg);
      columns.push_back(std::move(arg.column));
    }
    return wrap(with_context(op.name(), [&] {
      for (const int64_t row : telling_rows(columns)) {
        for (size_t i = 0; i < specs.size(); ++i) specs[i] = columns[i].row(row).spec();
        op.definition().rule(op, specs);
      }
      return run_kernel(op, columns, result, step);
    }));
  }

  Columns run_kernel(const Op& op, std::span<Column> args, const ElementSpec& result,
                     const Step& step) {
    const auto* wanted = step.wanted ? &*step.wanted : nullptr;
    const OpDefinition& definition = op.definition();
    std::vector<RandomStream> random;
    if (definition.draws) {
      const RandomStream stream(draws->seeds[seeds_used++], *definition.draws, draws->epoch);
      for (const int64_t position : draws->positions) random.push_back(stream.at(position));
    }
    const bool is_constant =
        rows > 1 && !definition.draws && definition.store_access == StoreAccess::none &&
        std::all_of(args.begin(), args.end(), std::mem_fn(&Column::is_repeated));
    if (!is_constant) return definition.kernel({op, args, rows, result, *effects, random, wanted});
    for (Column& arg : args) arg = arg.slice(0, 1);
    return definition.kernel({op, args, 1, result, *effects, {}, wanted})
        .map([&](const Column& once) { return Column::repeated(once.row(0), rows); });
  }

  /// The argument that the op's loops have joined, if all the others are constant scalars.
  static Deferred* try_to_fuse(const Op& op, std::span<Deferred> args) {
    if (!op.definition().tile_loops) return nullptr;
    Deferred* varying = nullptr;
    std::vector<const Array*> scalars;
    for (Deferred& arg : args) {
      const Column& column = arg.column;
      const bool is_scalar = column.kind == Kind::dense && column.rank() == 0 &&
                             column.stored().layout.is_repeated() && arg.loops.empty();
      const bool varies = !is_scalar || (varying == nullptr && &arg == &args.back());
      if (varies && (varying != nullptr || (args.size() > 1 && !is_plain(dtype(arg)))))
        return nullptr;
      if (varies) varying = &arg;
      scalars.push_back(varies ? nullptr : &column.stored().values);
    }
    for (TileLoop& loop : op.definition().tile_loops(op, dtype(*varying), scalars)) {
      loop.op_name = op.name();
      varying->loops.push_back(std::move(loop));
    }
    return varying;
  }

  int64_t rows;
  Effects* effects;
  const Draws* draws;
  size_t seeds_used = 0;
};

/// One pass over a program's steps, on specs or on columns.
template <class Domain>
class Walk {
  using Leaf = Domain::Leaf;
  using Result = Nest<Leaf>;

 public:
  Walk(const std::vector<Step>& steps, Domain domain) : steps_(steps), domain_(domain) {}

  Result run(Result input) {
    results_.reserve(steps_.size());
    for (const Step& step : steps_) {
      uses_left_.push_back(step.uses);
      // There is one input step, and constants wait until it is known what they meet.
      const Form form = step.node().form;
      results_.push_back(form == Form::input      ? std::exchange(input, {})
                         : form == Form::constant ? Result()
                                                  : compute(step));
    }
    return use(steps_.size() - 1);
  }

 private:
  /// A step's result. Its last user gets the only reference, and so may reuse the memory.
  Result use(size_t index) {
    const ExprNode& node = steps_[index].node();
    if (node.form == Form::constant) {
      return node.constant.map([&](const Value& value) { return domain_.constant(settle(value)); });
    }
    if (--uses_left_[index] == 0) return std::move(results_[index]);
    for (Leaf& leaf : results_[index].leaves()) Domain::finish(leaf);
    return results_[index];
  }

  /// `use(index)[key]`, which leaves the other parts of a tuple or dict alone.
  template <class Key>
  Result use_part(size_t index, const Key& key) {
    if (uses_left_[index] == 1 || steps_[index].node().form == Form::constant)
      return use(index)[key];
    --uses_left_[index];
    Result& whole = results_[index];
    const size_t part = whole.structure().index_of(key);
    for (size_t leaf = whole.structure().first_leaf(part);
         leaf < whole.structure().first_leaf(part + 1); ++leaf)
      Domain::finish(whole.leaves()[leaf]);
    return whole.child(part);
  }

  static Result with_field(Result dict, const std::string& key, Result value) {
    const Structure& structure = dict.structure();
    const std::optional<size_t> place = structure.find(key);
    if (!place || !structure.child(*place).is_leaf() || !value.structure().is_leaf())
      return dict.with(key, std::move(value));
    dict.leaves()[structure.first_leaf(*place)] = std::move(value.leaves()[0]);
    return dict;
  }

  Result compute(const Step& step) {
    const ExprNode& node = step.node();
    switch (node.form) {
      case Form::field:
        return use_part(step.args[0], node.key);
      case Form::with_field: {
        Result fields = use(step.args[0]);
        return with_field(std::move(fields), node.key, use(step.args[1]));
      }
      case Form::nest:
        return nest(step);
      case Form::item:
        if (!results_[step.args[0]].structure().is_leaf() && !results_[step.args[0]].is_none()) {
          return use_part(step.args[0], node.position);
        }
        [[fallthrough]];
      default:
        if (node.op->definition().for_fields) return apply_to_fields(step);
        return domain_.apply(*node.op,
                             with_context(node.op->name(), [&] { return operands(step); }), step);
    }
  }

  Result apply_to_fields(const Step& step) {
    const Op& op = *step.node().op;
    const Result dict = use(step.args[0]);
    return domain_.apply(
        with_context(op.name(), [&] { return op.definition().for_fields(dict.structure()); }),
        {dict.leaves().begin(), dict.leaves().end()}, step);
  }

  Result nest(const Step& step) {
    std::vector<Result> items;
    for (const size_t arg : step.args) items.push_back(use(arg));
    return Result::like(step.node().structure, std::move(items));
  }

  std::vector<Leaf> operands(const Step& step) {
    LiteralDTypes dtypes(*step.node().op);
    std::vector<std::optional<Leaf>> tensors(step.args.size());
    for (size_t i = 0; i < step.args.size(); ++i) {
      const Step& arg = steps_[step.args[i]];
      if (const Value* literal = literal_in(arg.node())) {
        dtypes.meet(i, *literal);
      } else if (!arg.expression->is_none()) {
        Result result = use(step.args[i]);
        dtypes.meet(i, Domain::dtype(result.leaf()));
        tensors[i] = std::move(result.leaves()[0]);
      }
    }
    std::vector<Leaf> all;
    all.reserve(tensors.size());
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (const Value* literal = literal_in(steps_[step.args[i]].node())) {
        all.push_back(domain_.constant(dtypes.settle(i, *literal)));
      } else if (tensors[i]) {
        all.push_back(std::move(*tensors[i]));
      }
    }
    return all;
  }

  const std::vector<Step>& steps_;
  Domain domain_;
  std::vector<Result> results_;
  std::vector<int> uses_left_;
};

}  // namespace

std::vector<Step> steps_of(const Expr& expression) {
  std::vector<Step> steps;
  boost::unordered_flat_map<const ExprNode*, size_t> placed;
  const auto place = [&](this const auto& self, const Expr& part) -> size_t {
    const ExprNode* identity = part.node().form == Form::input ? nullptr : &part.node();
    auto found = placed.find(identity);
    if (found == placed.end()) {
      Step step{&part};
      for (const Expr& arg : part.node().args) step.args.push_back(self(arg));
      found = placed.emplace(identity, steps.size()).first;
      steps.push_back(std::move(step));
    }
    ++steps[found->second].uses;
    return found->second;
  };
  place(expression);
  return steps;
}

Program::Program(Expr expression, bool skips_fields)
    : expression_(std::move(expression)), steps_(steps_of(expression_)) {
  if (!skips_fields) return;
  for (Step& step : steps_) {
    if (step.node().op && step.node().op->definition().skips_fields) step.wanted.emplace();
    for (const size_t arg : step.args) {
      auto& wanted = steps_[arg].wanted;
      if (wanted && step.node().form == Form::field) {
        wanted->insert(step.node().key);
      } else {
        wanted.reset();
      }
    }
  }
  steps_.back().wanted.reset();
}

std::string Program::describe_skipping() const {
  std::vector<std::string> parts;
  for (const Step& step : steps_) {
    if (step.wanted)
      parts.push_back(fmt::format("{} decodes only [{}]", step.node().op->name(),
                                  fmt::join(*step.wanted, ", ")));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

bool Program::reads_files() const {
  return std::ranges::any_of(steps_, [](const Step& step) {
    return step.node().op && step.node().op->definition().reads_files;
  });
}

std::optional<ElementSpec> Program::infer(const ElementSpec& input) const {
  try {
    return Walk(steps_, SpecDomain{}).run(input);
  } catch (const Undecided&) {
    return std::nullopt;
  }
}

Columns Program::run(Columns input, int64_t rows, Effects& effects, const Draws& draws) const {
  return Walk(steps_, ColumnDomain{rows, &effects, &draws})
      .run(ColumnDomain::wrap(std::move(input)))
      .transform([](Deferred result) {
        ColumnDomain::finish(result);
        return std::move(result.column);
      });
}

std::string Program::describe() const {
  std::string text;
  std::vector<size_t> lines;  // None has no line, so an op can gain an optional operand.
  size_t line_count = 0;
  for (const Step& step : steps_) {
    lines.push_back(line_count);
    if (step.expression->is_none()) continue;
    const ExprNode& node = step.node();
    text +=
        fmt::format("{} {} {} {}", static_cast<int>(node.form), quote(node.key, node.key.size()),
                    node.op ? node.op->describe() : "", node.structure.to_string());
    if (node.form == Form::constant) text += fingerprint(node.constant);
    for (size_t i = 0; i < step.args.size(); ++i) {
      if (!node.args[i].is_none()) text += fmt::format(" {}=%{}", i, lines[step.args[i]]);
    }
    text += "\n";
    ++line_count;
  }
  return text;
}

std::vector<const ExprNode*> Program::random_nodes() const {
  std::vector<const ExprNode*> nodes;
  for (const Step& step : steps_) {
    if (step.node().seed) nodes.push_back(&step.node());
  }
  return nodes;
}

std::vector<Seed> Program::seeds() const {
  std::vector<Seed> seeds;
  for (const ExprNode* node : random_nodes()) seeds.push_back(*node->seed);
  return seeds;
}

std::vector<StoreUse> Program::store_uses() const {
  std::vector<StoreUse> uses;
  for (const Step& step : steps_) {
    const auto& op = step.node().op;
    if (op && op->definition().store_access != StoreAccess::none) {
      uses.push_back({op->resource<Store>("self"), op->definition().store_access});
    }
  }
  return uses;
}

}  // namespace feedmill
