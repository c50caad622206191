#include "feedmill/ops/math/float_chain.h"

#include <algorithm>
#include <array>

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/math/float_chain.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Steps = std::span<const std::pair<Binary, float>>;

HWY_INLINE auto load_floats(const float* in) { return hn::LoadU(Floats(), in); }
HWY_INLINE auto load_floats(const uint8_t* in) {
  const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Floats>(), in);
  return hn::ConvertTo(Floats(), hn::PromoteTo(hn::RebindToSigned<Floats>(), bytes));
}

/// Four vectors share the cost of looking at a step.
template <class From>
HWY_INLINE void run_on_four(Steps steps, const From* in, float* out) {
  const size_t lanes = hn::Lanes(Floats());
  auto a = load_floats(in);
  auto b = load_floats(in + lanes);
  auto c = load_floats(in + 2 * lanes);
  auto d = load_floats(in + 3 * lanes);
  for (const auto& [function, scalar] : steps) {
    const auto y = hn::Set(Floats(), scalar);
    if (function == Binary::add) {
      a = hn::Add(a, y), b = hn::Add(b, y), c = hn::Add(c, y), d = hn::Add(d, y);
    } else if (function == Binary::subtract) {
      a = hn::Sub(a, y), b = hn::Sub(b, y), c = hn::Sub(c, y), d = hn::Sub(d, y);
    } else if (function == Binary::multiply) {
      a = hn::Mul(a, y), b = hn::Mul(b, y), c = hn::Mul(c, y), d = hn::Mul(d, y);
    } else {
      a = hn::Div(a, y), b = hn::Div(b, y), c = hn::Div(c, y), d = hn::Div(d, y);
    }
  }
  hn::StoreU(a, Floats(), out);
  hn::StoreU(b, Floats(), out + lanes);
  hn::StoreU(c, Floats(), out + 2 * lanes);
  hn::StoreU(d, Floats(), out + 3 * lanes);
}

template <class From>
void run_on_all(Steps steps, const From* in, float* out, int64_t count) {
  const auto stride = static_cast<int64_t>(4 * hn::Lanes(Floats()));
  for (; count >= stride; count -= stride, in += stride, out += stride) run_on_four(steps, in, out);
  if (count == 0) return;
  std::array<From, 64> last = {};
  std::array<float, 64> results;
  std::copy_n(in, count, last.begin());
  run_on_four(steps, last.data(), results.data());
  std::copy_n(results.begin(), count, out);
}

void run_float_chain(Steps steps, bool from_bytes, const void* in, float* out, int64_t count) {
  from_bytes ? run_on_all(steps, static_cast<const uint8_t*>(in), out, count)
             : run_on_all(steps, static_cast<const float*>(in), out, count);
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {
namespace {

HWY_EXPORT(run_float_chain);

struct FloatChain {
  void operator()(const void* in, void* out, int64_t count) const {
    HWY_DYNAMIC_DISPATCH(run_float_chain)(steps, from_bytes, in, static_cast<float*>(out), count);
  }

  std::vector<std::pair<Binary, float>> steps;
  bool from_bytes = false;
};

bool casts_bytes(const TileLoop& loop) {
  const auto* plain = loop.run.target<UnaryLoop>();
  return plain != nullptr && *plain == cast_loop(DType::uint8, DType::float32);
}

}  // namespace

std::optional<TileLoop> float_step(Binary function, float scalar) {
  if (function > Binary::divide) return std::nullopt;
  return TileLoop{DType::float32, FloatChain{{{function, scalar}}}};
}

TileLoops with_float_steps_joined(std::span<const TileLoop> loops) {
  TileLoops joined;
  for (const TileLoop& loop : loops) {
    const auto* own = loop.run.target<FloatChain>();
    if (own != nullptr && !joined.empty() && casts_bytes(joined.back()))
      joined.back().run = FloatChain{{}, true};
    auto* earlier = joined.empty() ? nullptr : joined.back().run.target<FloatChain>();
    if (own != nullptr && earlier != nullptr) {
      earlier->steps.insert(earlier->steps.end(), own->steps.begin(), own->steps.end());
    } else {
      joined.push_back(loop);
    }
  }
  return joined;
}

}  // namespace feedmill
#endif
