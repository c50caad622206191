#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "feedmill/ops/tile_loop.h"
#include "feedmill/tensor/block.h"

namespace feedmill {

class Effects;

/// An object that ops refer to, such as a vocabulary or a store.
class Resource : public Opaque {
 public:
  /// Text that is equal, in any process, for resources that give equal results.
  virtual std::string describe() const = 0;
};

/// An op's setting that is fixed when the op is built. `std::monostate` means absent.
using Attribute = std::variant<std::monostate, bool, int64_t, double, std::string, DType, Shape,
                               std::shared_ptr<Resource>>;
using Attributes = std::vector<std::pair<std::string, Attribute>>;

template <class T>
Attribute optional_attribute(const std::optional<T>& value) {
  return value ? Attribute(*value) : Attribute();
}

class Op;

/// One run of a kernel. Every argument has `rows` rows, at least one, and has passed the rule.
struct Call {
  const Op& op;
  std::span<Column> args;  ///< The kernel may take these apart.
  int64_t rows;
  const ElementSpec& result;  ///< What the rule said of these arguments.
  Effects& effects;
};

/// Checks the arguments, which have known ranks, and gives the result's spec, or None where only
/// the data can tell. It sees static specs when a pipeline is built, and then each block's.
using Rule = std::function<ElementSpec(const Op& op, std::span<const Spec> args)>;
/// Computes all rows, or throws; the engine finds out which row was at fault.
using Kernel = std::function<Columns(const Call& call)>;

enum class StoreAccess : uint8_t { none, adds, takes };

/// All there is to say about an op. Its eager form and its expression follow from this.
struct OpDefinition {
  std::string name;
  Rule rule;
  Kernel kernel = {};
  /// The dtype that a literal takes in each argument's place, where the op decides that.
  std::vector<std::optional<DType>> literal_dtypes = {};
  /// Whether the other arguments must have one dtype, which literals among them take.
  bool same_dtypes = false;
  /// Checks the attributes once, and may return something derived from them for the kernel.
  std::function<std::shared_ptr<const Opaque>(const Op& op)> prepare = {};
  /// What the op does to the Store in its attribute "store".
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
void define_op(OpDefinition definition);

/// A definition with its attributes.
class Op {
 public:
  Op(std::string_view name, Attributes attributes = {});

  const OpDefinition& definition() const { return *definition_; }
  const std::string& name() const { return definition_->name; }
  /// As `strings.split(sep=" ")`.
  std::string describe() const;

  /// Null if the attribute is absent. Throws if it has another type.
  template <class T>
  const T* find(std::string_view name) const {
    const Attribute* attribute = find_attribute(name);
    if (attribute != nullptr && !std::holds_alternative<T>(*attribute)) {
      throw wrong_type(name, Attribute(T{}));
    }
    return std::get_if<T>(attribute);
  }
  template <class T>
  const T& get(std::string_view name) const {
    if (const T* value = find<T>(name)) return *value;
    throw wrong_type(name, Attribute(T{}));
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

 private:
  const Attribute* find_attribute(std::string_view name) const;
  static Error wrong_type(std::string_view name, const Attribute& expected);

  const OpDefinition* definition_;
  Attributes attributes_;
  std::shared_ptr<const Opaque> prepared_;
};

/// The kernel that calls a function of one element's arguments on each row in turn.
Kernel per_element(std::function<Element(const Op& op, std::span<const Value> args)> function);

/// For a kernel that runs its rule again on one element, whose shapes are all known.
std::vector<Spec> specs_of(std::span<const Value> values);

/// The scalars of the optional argument at `index`, or else zeros of the first argument's dtype.
DenseColumn fill_values(const Call& call, size_t index);

/// The results of one function for many elements, as columns. Requires at least one element.
Columns pack(std::span<const Element* const> elements);

}  // namespace feedmill
