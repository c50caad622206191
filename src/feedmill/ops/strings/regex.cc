#include <re2/re2.h>

#include "feedmill/ops/strings/each_string.h"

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
  const RE2& regex = op.prepared<Pattern>().regex;
  return map_strings(strings, [&](std::string_view text) {
    return RE2::FullMatch({text.data(), text.size()}, regex);
  });
}

Array replace(const Op& op, const Array& strings) {
  const RE2& regex = op.prepared<Pattern>().regex;
  const auto& rewrite = op.get<std::string>("rewrite");
  const bool global = op.get<bool>("replace_global");
  std::string scratch;
  return map_strings(strings, [&](std::string_view text) -> std::string_view {
    scratch = text;
    global ? void(RE2::GlobalReplace(&scratch, regex, rewrite))
           : void(RE2::Replace(&scratch, regex, rewrite));
    return scratch;
  });
}

[[gnu::constructor(kDefineOps)]] void define() {
  for (OpDefinition op : {string_op("strings.regex_full_match", always(DType::boolean), full_match),
                          string_op("strings.regex_replace", always(DType::string), replace)}) {
    op.prepare = compile;
    define_op(std::move(op));
  }
}

}  // namespace
}  // namespace feedmill
