#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace feedmill {

/// All that Feedmill needs of RE2, in a file that needs nothing else. For Python it is a library of
/// its own, so that it can be loaded apart from TensorFlow's RE2. Safe from many threads.
class [[gnu::visibility("default")]] Pattern {
 public:
  explicit Pattern(const std::string& text);
  ~Pattern();

  // These are empty if nothing is wrong.
  std::string problem() const;
  std::string problem_with(const std::string& rewrite) const;

  bool matches_all_of(std::string_view text) const;
  void replace(std::string& text, const std::string& rewrite, bool everywhere) const;

 private:
  std::unique_ptr<const re2::RE2> regex_;
};

}  // namespace feedmill
