#pragma once

#include "feedmill/sources/from_generator.h"
#include "feedmill/transforms/map.h"
#include "interpreter.h"

// Python callables as the engine's functions, to be called inside `with_gil`. They are held weakly:
// the Python Dataset owns them, where the garbage collector can see cycles through them.

namespace feedmill::python {

/// A tuple is passed as separate arguments, as in tf.data.
ElementFunction element_function(nb::handle callable, const std::optional<ElementSpec>& declared);

/// As CallOptions::start_block, for a callable from a list of elements to their results or
/// exceptions.
std::function<ElementFunction(std::span<const Element>)> block_starter(
    nb::handle callable, const std::optional<ElementSpec>& declared);

std::function<Generator(std::stop_token)> generator_factory(
    nb::handle callable, const std::optional<ElementSpec>& declared);

}  // namespace feedmill::python
