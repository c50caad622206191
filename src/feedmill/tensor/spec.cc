#include "feedmill/tensor/spec.h"

#include <fmt/core.h>

namespace feedmill {

std::string_view name_of(Kind kind) {
  constexpr std::array<std::string_view, 3> kNames = {"dense", "sparse", "ragged"};
  return kNames.at(std::to_underlying(kind));
}

bool Spec::is_compatible_with(const Spec& other) const {
  return value_kind() == other.value_kind() && dtype == other.dtype &&
         ragged_rank == other.ragged_rank &&
         (!shape || !other.shape || are_compatible(*shape, *other.shape));
}

std::string to_string(const Spec& spec) {
  return fmt::format("{} {}{}", name_of(spec.kind), name_of(spec.dtype),
                     spec.shape ? describe(*spec.shape) : "[...]");
}

}  // namespace feedmill
