#include "feedmill/ops/strings/pattern.h"

#include <re2/re2.h>

namespace feedmill {

Pattern::Pattern(const std::string& text) : regex_(std::make_unique<RE2>(text, RE2::Quiet)) {}
Pattern::~Pattern() = default;

std::string Pattern::problem() const { return regex_->error(); }

std::string Pattern::problem_with(const std::string& rewrite) const {
  std::string problem;
  regex_->CheckRewriteString(rewrite, &problem);
  return problem;
}

bool Pattern::matches_all_of(std::string_view text) const {
  return RE2::FullMatch({text.data(), text.size()}, *regex_);
}

void Pattern::replace(std::string& text, const std::string& rewrite, bool everywhere) const {
  everywhere ? void(RE2::GlobalReplace(&text, *regex_, rewrite))
             : void(RE2::Replace(&text, *regex_, rewrite));
}

}  // namespace feedmill
