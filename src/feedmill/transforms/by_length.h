#pragma once

#include <array>

#include "feedmill/transforms/collect.h"
#include "feedmill/transforms/row_function.h"

// What operators share that batch elements by their lengths.
namespace feedmill {

/// Collecting::measure for tuples of an element and its length.
template <class Numbers>
std::function<Columns(const Columns&)> measuring(const Numbers& numbers_of) {
  return [=](const Columns& pairs) {
    const Array lengths = numbers_in(pairs, "element_length_func");
    Array numbers = Array::allocate(DType::int64, 2 * lengths.size());
    for (int64_t row = 0; row < lengths.size(); ++row)
      numbers.mutable_data<std::array<int64_t, 2>>()[row] = numbers_of(integers_of(lengths)[row]);
    return beside_numbers(pairs.child(0), std::move(numbers), lengths.size());
  };
}

/// The operator that collects elements by their lengths.
inline Transform batching(const std::string& name, const std::string& arguments,
                          const RowFunction& length, const decltype(Operator::spec)& spec,
                          const Collecting& collecting) {
  return [=](const Dataset& input) {
    return Dataset({.name = name,
                    .arguments = arguments,
                    .inputs = {length.beside(name, input)},
                    .spec = spec,
                    .reads_values = true,
                    .open = opener_of(collecting),
                    .batch_size = kUnknown});
  };
}

}  // namespace feedmill
