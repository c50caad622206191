#pragma once

#include "feedmill/transforms/map.h"

namespace feedmill {

/// From a tuple of the state and an element to a tuple of the next state and a result. The state
/// keeps the structure, dtypes and ranks of `initial_state`, and saved states hold it. An element
/// that fails leaves it as it was.
Transform scan(const Element& initial_state, ElementFunction function,
               const CallOptions& options = {});
Transform scan(const Element& initial_state, const Expr& expression);

/// `function(state, element)` of each element in turn.
Element reduce(const Dataset& dataset, Element initial_state,
               const std::function<Element(const Element&, const Element&)>& function);

}  // namespace feedmill
