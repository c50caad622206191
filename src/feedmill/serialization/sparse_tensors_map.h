#pragma once
#include "feedmill/ops/function.h"

namespace feedmill {

struct TakeOptions {
  Argument dtype = {};  ///< Checked if given. An empty batch needs both.
  Argument rank = {};   ///< The result's: one more than the entries'.
};

/// Holds sparse tensors and gives int64 handles for them, which batch like any number. Copies refer
/// to one map, which is safe from many threads. An entry lives until it is taken or cleared, except
/// that a pipeline that both adds and takes frees what it left when its iterator closes.
class SparseTensorsMap {
 public:
  SparseTensorsMap();
  /// The process's one map of this container and name.
  static SparseTensorsMap shared(const std::string& shared_name, const std::string& container = "");

  /// One handle.
  template <class X>
  auto add(const X& sp_input) const {
    return Function<2>{"SparseTensorsMap.add"}(store_, sp_input);
  }
  /// A handle for each slice along the first dimension.
  template <class X>
  auto add_many(const X& sp_input) const {
    return Function<2>{"SparseTensorsMap.add_many"}(store_, sp_input);
  }
  /// Removes the entries of a vector of handles, and stacks them. A failed take removes nothing.
  template <class X>
  auto take_many(const X& handles, const TakeOptions& options = {}) const {
    return Function<2, TakeOptions>{"SparseTensorsMap.take_many"}(store_, handles, options);
  }

  int64_t size() const;
  /// The bytes of the entries' indices, values and shapes.
  int64_t nbytes() const;
  void clear() const;

  const std::shared_ptr<Resource>& store() const { return store_; }

 private:
  explicit SparseTensorsMap(std::shared_ptr<Resource> store) : store_(std::move(store)) {}

  std::shared_ptr<Resource> store_;
};

}  // namespace feedmill
