#include <mutex>

#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/pattern.h"
#include "feedmill/runtime/fork_safe_mutex.h"

namespace feedmill {
namespace {

constexpr int64_t kMatchEffort = 8;

/// Each match locks its pattern, so threads that shared one would be no faster than one thread.
class Patterns : public Opaque {
 public:
  explicit Patterns(const Op& op) : text_(op.get<std::string>("pattern")) {
    const Pattern& pattern = *idle_.emplace_back(std::make_unique<Pattern>(text_));
    if (const std::string problem = pattern.problem(); !problem.empty())
      throw argument_error("the pattern {} is invalid: {}", quote(text_), problem);
    const auto* rewrite = op.find<std::string>("rewrite");
    if (const std::string problem = rewrite != nullptr ? pattern.problem_with(*rewrite) : "";
        !problem.empty())
      throw argument_error("the rewrite {} is invalid: {}", quote(*rewrite), problem);
  }

  /// Lends `use` a pattern that no other thread has. Requires that forks are held off.
  void lend(const std::function<void(const Pattern&)>& use) const {
    std::unique_ptr<Pattern> own = take_idle();
    if (!own) own = std::make_unique<Pattern>(text_);
    use(*own);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(own));
  }

 private:
  std::unique_ptr<Pattern> take_idle() const {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Pattern> last = std::move(idle_.back());
    idle_.pop_back();
    return last;
  }

  std::string text_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Pattern>> idle_;
};

std::shared_ptr<const Opaque> compile(const Op& op) { return std::make_shared<Patterns>(op); }

Array full_match(const Op& op, const Array& strings) {
  const NoForks while_re2_locks;
  Array matches = Array::allocate(DType::boolean, strings.size());
  parallel_for(strings.size(), estimate_for(strings, kMatchEffort).work(),
               [&](int64_t begin, int64_t end) {
                 op.prepared<Patterns>().lend([&](const Pattern& pattern) {
                   for (int64_t i = begin; i < end; ++i)
                     matches.mutable_data<bool>()[i] = pattern.matches_all_of(strings.string_at(i));
                 });
               });
  return matches;
}

Array replace(const Op& op, const Array& strings) {
  const NoForks while_re2_locks;
  const auto& rewrite = op.get<std::string>("rewrite");
  const bool global = op.get<bool>("replace_global");
  return build_in_parts(strings.size(), estimate_for(strings, kMatchEffort),
                        [&](int64_t begin, int64_t end, ArrayBuilder& out) {
                          op.prepared<Patterns>().lend([&](const Pattern& pattern) {
                            std::string text;
                            for (int64_t i = begin; i < end; ++i) {
                              text = strings.string_at(i);
                              pattern.replace(text, rewrite, global);
                              out.append_string(text);
                            }
                          });
                        });
}

[[gnu::constructor(kDefineOps)]] void define_strings_regex_ops() {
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
