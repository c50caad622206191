#include "feedmill/engine/results.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/signature.h"

namespace feedmill {

Results::Results(Pass pass, int64_t position, int64_t expected_rows)
    : pass_(std::move(pass)),
      signature_(*pass_.node->op.signature),
      position_(position),
      expected_rows_(expected_rows) {}

void Results::add_other(Element& result, const Origin* origin) {
  bytes_ += result.nbytes();
  if (!signature_.is_fixed()) return waiting_.push_back({result, origin, nullptr});
  if (!waiting_.empty()) pack_waiting();
  pack(result, origin);
}

void Results::add_failure(std::exception_ptr error) {
  waiting_.empty() ? pack_failure(std::move(error))
                   : waiting_.push_back({{}, nullptr, std::move(error)});
}

Block Results::take() {
  for (const Waiting& waiting : waiting_) {
    if (!waiting.error && !signature_.is_fixed()) signature_.observe(waiting.result);
  }
  pack_waiting();
  if (block_.good_rows() > 0) {
    block_.columns = signature_.fixed().map_named([&](const Spec& spec, size_t leaf) {
      return Column(spec.kind, columns_[leaf].finish().parts);
    });
  }
  columns_.clear();
  position_ += block_.rows;
  bytes_ = 0;
  return std::exchange(block_, {});
}

void Results::pack(Element& result, const Origin* origin) {
  try {
    signature_.conform(result);
  } catch (const Error&) {
    return pack_failure(blame_current_exception(pass_, position_ + block_.rows, origin));
  }
  if (!columns_.empty()) return append(result);
  for (const Value& value : result.leaves()) columns_.emplace_back(value, expected_rows_);
  first_structure_ = result.structure();
  first_bytes_ = result.nbytes();
  ++block_.rows;
}

void Results::pack_failure(std::exception_ptr error) {
  block_.failures.push_back({block_.rows++, std::move(error)});
}

void Results::pack_waiting() {
  for (Waiting& waiting : std::exchange(waiting_, {}))
    waiting.error ? pack_failure(waiting.error) : pack(waiting.result, waiting.origin);
}

}  // namespace feedmill
