#include <re2/re2.h>

#include "feedmill/ops/strings/each_string.h"
#include "feedmill/runtime/fork_safe_mutex.h"

namespace feedmill {
namespace {

struct Pattern : Opaque {
  explicit Pattern(const std::string& text) : regex(text, RE2::Quiet) {}
  RE2 regex;
};

std::shared_ptr<const Opaque> compile(const Op& op) {
  const auto& text = op.get<std::string>("pattern");
  auto pattern = std::make_shared<const Pattern>(text);
  if (!pattern->regex.ok()) {
    throw argument_error("the pattern {} is invalid: {}", quote(text), pattern->regex.error());
  }
  std::string problem;
  const auto* rewrite = op.find<std::string>("rewrite");
  if (rewrite != nullptr && !pattern->regex.CheckRewriteString(*rewrite, &problem)) {
    throw argument_error("the rewrite {} is invalid: {}", quote(*rewrite), problem);
  }
  return pattern;
}

Array full_match(const Op& op, const Array& strings) {
  const NoForks while_re2_locks;
  const RE2& regex = op.prepared<Pattern>().regex;
  return map_strings(strings, [&](std::string_view text) {
    return RE2::FullMatch({text.data(), text.size()}, regex);
  });
}

Array replace(const Op& op, const Array& strings) {
  const NoForks while_re2_locks;
  const RE2& regex = op.prepared<Pattern>().regex;
  const auto& rewrite = op.get<std::string>("rewrite");
  const bool global = op.get<bool>("replace_global");
  return map_strings(strings, [&](std::string_view text) -> std::string_view {
    thread_local std::string scratch;
    scratch = text;
    global ? void(RE2::GlobalReplace(&scratch, regex, rewrite))
           : void(RE2::Replace(&scratch, regex, rewrite));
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
