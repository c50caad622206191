#pragma once

#include <functional>
#include <set>
#include <span>

#include "feedmill/ops/declaration.h"
#include "feedmill/ops/random/hash.h"
#include "feedmill/ops/tile_loop.h"
#include "feedmill/tensor/block.h"

namespace feedmill {

class Effects;
class Expr;
class Op;
struct ExprNode;

using Specs = std::span<const Spec>;
using Values = std::span<const Value>;

/// One run of a kernel. Every argument has `rows` rows, at least one, and has passed the rule.
struct Call {
  const Op& op;
  std::span<Column> args;  ///< The operands that are not None. The kernel may take them apart.
  int64_t rows;
  const ElementSpec& result;  ///< What the rule said of these arguments.
  Effects& effects;
  std::span<const RandomStream> random = {};  ///< Each row's own, for an op that draws.

  /// If the result is a dict, and only these fields of it are read. Others may be left out.
  const std::set<std::string>* wanted = nullptr;

  /// The operand of that name, or null if it is None.
  Column* given(std::string_view name) const;
  /// An operand of any integers as int64, if it is given.
  std::optional<DenseColumn> integers(std::string_view name) const;
  /// The values of an optional operand, or else zeros of the result's dtype.
  DenseColumn fill_values(std::string_view name) const;
};

/// Checks the arguments, which have known ranks, and gives the result's spec, or None where only
/// the data can tell. It sees static specs when a pipeline is built, and then each block's.
using Rule = std::function<ElementSpec(const Op& op, Specs args)>;

/// Computes all rows, or throws; the engine finds out which row was at fault.
using Kernel = std::function<Columns(const Call& call)>;

/// The kernel that calls a function of one element's arguments on each row in turn.
struct PerElement {
  std::function<Element(const Op& op, Values args)> function;

  Columns operator()(const Call& call) const;
};

enum class StoreAccess : uint8_t { none, adds, takes };

/// All there is to say about an op. Its eager form, its expression, its functions in C++ and
/// Python, its entry in the reference and its saved form follow from this.
struct OpDefinition {
  Declaration declaration;
  std::string doc;
  Rule rule = {};
  Kernel kernel = {};
  /// For an op that is a composition of others, in place of a rule and a kernel. It gets all
  /// operands, None too.
  std::function<Expr(const Op& op, std::span<const Expr> args)> expand = {};
  /// Takes the kernel's place in a call on values, where columns would cost more than the work. A
  /// PerElement kernel does so by itself.
  std::function<Element(const Op& op, Values args)> on_values = {};
  /// Checks the settings once, and may return something derived from them for the kernel.
  std::function<std::shared_ptr<const Opaque>(const Op& op)> prepare = {};
  /// For an op whose result is a tuple: its length.
  std::function<int64_t(const Op& op)> result_count = {};
  /// For an op whose one operand is a dict: the op for those fields, which are then its arguments.
  std::function<Op(const Structure& dict)> for_fields = {};
  bool skips_fields = false;  ///< Its kernel heeds Call::wanted.
  bool reads_files = false;   ///< So it may block, and its result may change.

  /// For a random op, which has a setting "seed".
  std::optional<Purpose> draws = {};
  /// What the op does to the Store in its setting "self".
  StoreAccess store_access = StoreAccess::none;
  /// For an element-wise op, whose chains are fused: the loops that it applies to the stored values
  /// of one argument, of a plain dtype. `scalars` has null in that one's place, and the value of
  /// each other argument. It serves in place of the kernel, which an op of one argument then needs
  /// not.
  std::function<TileLoops(const Op& op, DType dtype, std::span<const Array* const> scalars)>
      tile_loops = {};
};

/// Files define their ops in a `[[gnu::constructor(kDefineOps)]]`, which runs before any static
/// initializer of the program that could build an expression.
inline constexpr int kDefineOps = 200;

/// Returns the definition, for the fields that few ops have.
OpDefinition& define_op(std::string_view declaration, std::string_view doc, Rule rule = {},
                        Kernel kernel = {});
const OpDefinition& op_named(std::string_view name);
std::vector<std::string> op_names();

/// A definition with its settings.
class Op {
 public:
  /// `settings` has a place for each parameter; those of operands are not read.
  Op(const OpDefinition& definition, std::vector<Attribute> settings);
  /// Settings that are left out have their defaults.
  explicit Op(std::string_view name, const Attributes& settings = {});

  const OpDefinition& definition() const { return *definition_; }
  const Declaration& declaration() const { return definition_->declaration; }
  const std::string& name() const { return declaration().name; }
  /// The settings that differ from their defaults.
  Attributes changed_settings() const;
  /// As `strings.split(sep=" ")`.
  std::string describe() const;

  /// Null if the setting is None, or the op has no such setting.
  template <class T>
  const T* find(std::string_view name) const {
    return std::get_if<T>(find_setting(name));
  }
  template <class T>
  const T& get(std::string_view name) const {
    return std::get<T>(*find_setting(name));
  }
  template <class T>
  std::shared_ptr<T> resource(std::string_view name) const {
    auto resource = std::dynamic_pointer_cast<T>(get<std::shared_ptr<Resource>>(name));
    if (!resource) throw type_error("{} is the wrong kind of object", name);
    return resource;
  }
  /// What the definition's `prepare` returned.
  template <class T>
  const T& prepared() const {
    return static_cast<const T&>(*prepared_);
  }

  // These are for an op that is part of an expression, as rules and kernels get it.

  /// The operand of that name among those that are not None, or null.
  template <class T>
  T* given(std::span<T> args, std::string_view name) const {
    const std::optional<size_t> index = index_among_given(name);
    return index ? &args[*index] : nullptr;
  }
  /// The values of an integer operand as far as they are constants, and kUnknown for the others.
  /// Nothing if even their number is not known.
  std::optional<Shape> known_integers(std::string_view name) const;

  bool is_constant(std::string_view name) const;

 private:
  friend class Expr;

  const Attribute* find_setting(std::string_view name) const;
  size_t operand_position(std::string_view name) const;
  std::optional<size_t> index_among_given(std::string_view name) const;

  const OpDefinition* definition_;
  std::vector<Attribute> settings_;
  std::shared_ptr<const Opaque> prepared_;
  const ExprNode* node_ = nullptr;
};

/// For a kernel that runs its rule again on one element, whose shapes are all known.
std::vector<Spec> specs_of(Values values);

/// The results of one function for many elements, as columns. Requires at least one element.
Columns pack(std::span<const Element* const> elements);

}  // namespace feedmill
