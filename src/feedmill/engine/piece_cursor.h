#pragma once

#include "feedmill/engine/cursor.h"
#include "feedmill/engine/run.h"
#include "feedmill/io/read_ahead.h"
#include "feedmill/runtime/meter.h"

namespace feedmill {

/// A source that the I/O threads read in parts, such as files, and in pieces of those. `Piece` is
/// an item of ReadAhead, with `rows()`, the `place` of its first row, and `make(pass, first, count,
/// position)`. A place is the fields of an anchor, and has a `part` and `has_failed`. A piece that
/// has failed is one row, and has an `error`; it `is_interrupted` if another try could succeed.
template <class Piece>
class PieceCursor : public Cursor {
 public:
  using Place = decltype(Piece::place);

  /// `start(place)` gives a shared pointer to what reads one part from there, with `next(stop)`.
  template <class Start>
  PieceCursor(const Pass& pass, int64_t parts, Width width, const Start& start)
      : Cursor(pass, pass.from.restart_position()),
        pieces_(pass.run->executor(), pass.from.fields<Place>().part, parts, width,
                [start, from = pass.from.fields<Place>(), meter = pass.meter()](int64_t part) {
                  return [meter, reader = start(part == from.part ? from : Place{part})](
                             const std::stop_token& stop) {
                    const Meter::Scope charged(meter.get(), /*may_block=*/true, /*is_serial=*/true);
                    return reader->next(stop);
                  };
                }) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    if (!piece_) {
      Poll<Piece> piece = pieces_.take();
      if (!piece) return piece.reason();
      piece_ = std::make_shared<const Piece>(std::move(*piece));
      anchor_ = make_anchor(position(), piece_->place);
      if (position() < pass().from.position && owes_failure()) {
        anchor_ = make_anchor(position() + 1, piece_->place);
        return Chunk{1};
      }
    }
    const int64_t first = position() - anchor_->position;
    const int64_t rows = std::min(max_rows, piece_->rows() - first);
    Chunk chunk{
        rows, {.anchor = anchor_}, [=, piece = piece_, pass = pass(), position = position()] {
          return piece->make(pass, first, rows, position);
        }};
    if (first + rows == piece_->rows()) piece_.reset();
    return chunk;
  }

  /// A restore drops rows, so a file that fails now and did not then, or the reverse, must not
  /// shift those that follow. Throws in the one case, and says the other.
  bool owes_failure() const {
    const bool is_anchor = pass().from.anchor && position() == pass().from.restart_position();
    const bool had_failed = is_anchor && pass().from.template fields<Place>().has_failed != 0;
    if (piece_->error && !had_failed && (is_anchor || piece_->is_interrupted))
      std::rethrow_exception(piece_->error);
    return had_failed && !piece_->error;
  }

  ReadAhead<Piece> pieces_;
  std::shared_ptr<const Piece> piece_;
  std::shared_ptr<const Anchor> anchor_;
};

}  // namespace feedmill
