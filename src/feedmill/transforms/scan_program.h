#pragma once

#include "feedmill/ops/program.h"

namespace feedmill {

class Signature;

/// An expression for `scan`. Only what leads from one state to the next runs row by row. The
/// results then follow from the rows and their states, a block at a time.
class ScanProgram {
 public:
  /// Throws unless the expression is a tuple of two.
  explicit ScanProgram(const Expr& expression);

  /// The results for some good rows. Leaves the state after the last in `state`.
  Columns run(Element& state, const Signature& state_signature, const Block& rows) const;

 private:
  std::unique_ptr<const Program> operands_;    // What the next state needs of a row.
  std::unique_ptr<const Program> next_state_;  // Of a state and those operands.
  std::unique_ptr<const Program> result_;
};

/// Converts a state to what the first has fixed, or throws.
void conform_state(Element& state, const Signature& signature);

}  // namespace feedmill
