#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/pattern.h"
#include "feedmill/runtime/fork_safe_mutex.h"

namespace feedmill {
namespace {

struct Compiled : Opaque {
  explicit Compiled(const std::string& text) : pattern(text) {}
  Pattern pattern;
};

std::shared_ptr<const Opaque> compile(const Op& op) {
  const auto& text = op.get<std::string>("pattern");
  auto compiled = std::make_shared<const Compiled>(text);
  if (const std::string problem = compiled->pattern.problem(); !problem.empty())
    throw argument_error("the pattern {} is invalid: {}", quote(text), problem);
  const auto* rewrite = op.find<std::string>("rewrite");
  if (const std::string problem =
          rewrite != nullptr ? compiled->pattern.problem_with(*rewrite) : "";
      !problem.empty())
    throw argument_error("the rewrite {} is invalid: {}", quote(*rewrite), problem);
  return compiled;
}

Array full_match(const Op& op, const Array& strings) {
  const NoForks while_re2_locks;
  const Pattern& pattern = op.prepared<Compiled>().pattern;
  return map_strings(strings, [&](std::string_view text) { return pattern.matches_all_of(text); });
}

Array replace(const Op& op, const Array& strings) {
  const NoForks while_re2_locks;
  const Pattern& pattern = op.prepared<Compiled>().pattern;
  const auto& rewrite = op.get<std::string>("rewrite");
  const bool global = op.get<bool>("replace_global");
  return map_strings(strings, [&](std::string_view text) -> std::string_view {
    thread_local std::string scratch;
    scratch = text;
    pattern.replace(scratch, rewrite, global);
    return scratch;
  });
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_string_op("strings.regex_full_match(input: tensor[string], pattern: str)",
                   "Whether the RE2 pattern matches the whole string.", always(DType::boolean),
                   full_match)
      .prepare = compile;
  define_string_op(
      "strings.regex_replace(input: tensor[string], pattern: str, rewrite: str, replace_global: "
      "bool = True)",
      "Replaces matches of the RE2 pattern by `rewrite`, in which `\\1` stands for a group.",
      always(DType::string), replace)
      .prepare = compile;
}

}  // namespace
}  // namespace feedmill
