#include "feedmill/io/striped_reader.h"

#include <atomic>

#include "feedmill/io/io_threads.h"
#include "feedmill/runtime/executor.h"
#include "feedmill/runtime/meter.h"

namespace feedmill {

namespace {

/// The place that lies so much further on.
RecordPlace advanced(const RecordPlace& place, const RecordPlace& step) {
  return {place.offset + step.offset, place.record + step.record, place.line + step.line};
}

}  // namespace

struct StripedReader::Source {
  /// A rest that is shorter than a stripe goes with the one before.
  bool has_stripe_near(int64_t offset) const {
    return offset == first_offset || offset + kStripeBytes <= file->size();
  }

  const std::unique_ptr<const LocalFile> file;
  const std::unique_ptr<const Cutter> cutter;
  const int64_t first_offset;
  const std::shared_ptr<Executor> executor;
  const WindowOptions options;
  std::atomic<int64_t> untaken = 0;  // Stripes that have been started.
};

class StripedReader::Stripe : public Task, public std::enable_shared_from_this<Stripe> {
 public:
  Stripe(std::shared_ptr<const Source> source, int64_t near)
      : source_(std::move(source)), near_(near) {}

  int64_t rows() const override { return 1; }

  int64_t run() override {
    if (try_to_cut(/*may_wait=*/false)) return kStripeBytes;
    run_on_io_threads([self = shared_from_this()] {
      const Source& source = *self->source_;
      {
        const Meter::Scope charged(source.options.meter.get(), /*may_block=*/true);
        self->try_to_cut(/*may_wait=*/true);
      }
      source.executor->notify();
    });
    return kStripeBytes;
  }

  bool is_done() const { return is_done_; }

  /// Nothing unless it holds whole records alone. `place` moves from its start to its end.
  std::optional<Records> take(RecordPlace& place) {
    if (!records_) return std::nullopt;
    records_->first = advanced(place, records_->first);
    records_->lines.shift(place.record, place.line);
    place = advanced(place, end_);
    return std::move(records_);
  }

 private:
  /// False if the disk would have to be waited for.
  bool try_to_cut(bool may_wait) {
    may_wait_ = may_wait;
    has_missed_ = false;
    try {
      cut();
    } catch (...) {  // Reading on in order reports it.
    }
    if (has_missed_) return false;
    is_done_ = true;
    return true;
  }

  void cut() {
    const bool is_last = !source_->has_stripe_near(near_ + kStripeBytes);
    const auto begin = near_ == source_->first_offset ? near_ : boundary_near(near_);
    if (!begin) return;
    const auto end = is_last ? source_->file->size() : boundary_near(near_ + kStripeBytes);
    const auto text = end ? read(*begin, *end - *begin) : std::nullopt;
    if (!text) return;
    source_->file->check_unchanged();
    Cuts cuts;
    source_->cutter->fresh()->cut(*text, is_last, cuts);
    end_ = cuts.next;
    if (end_.offset == std::ssize(*text) && end_.record > 0)
      records_ = Records::of(std::move(cuts), bytes_, {});
  }

  /// The start of a record within a stripe's length from `offset`, or so it seems.
  std::optional<int64_t> boundary_near(int64_t offset) {
    for (const int64_t size : {int64_t{2} << 10, int64_t{32} << 10, kStripeBytes - 1}) {
      const auto text = read(offset, size);
      if (!text) break;
      if (const auto start = source_->cutter->guess_start(*text)) return offset + *start;
    }
    return std::nullopt;
  }

  /// Into `bytes_`.
  std::optional<std::string_view> read(int64_t offset, int64_t size) {
    bytes_ = Buffer::allocate(size);
    const std::span into(bytes_.data<char>(), size);
    if (may_wait_) {
      source_->file->read_at(offset, into);
    } else if (!source_->file->try_read_at(offset, into)) {
      has_missed_ = true;
      return std::nullopt;
    }
    return std::string_view(into);
  }

  std::shared_ptr<const Source> source_;
  int64_t near_;
  bool may_wait_ = false;
  bool has_missed_ = false;
  Buffer bytes_;
  // Places count from the stripe's start.
  std::optional<Records> records_;
  RecordPlace end_;
  std::atomic<bool> is_done_ = false;
};

StripedReader::StripedReader(std::unique_ptr<const LocalFile> file,
                             std::unique_ptr<const Cutter> cutter, const RecordPlace& from,
                             std::shared_ptr<Executor> executor, WindowOptions options)
    : source_(new Source{std::move(file), std::move(cutter), from.offset, std::move(executor),
                         std::move(options)}),
      place_(from) {}

Poll<Records> StripedReader::take() {
  // A window alone would run much further ahead of a stripe that is slow.
  const int64_t most_untaken = 3 * int64_t{source_->executor->options().cpus};
  if (!window_) {
    const auto start = [source = source_, near = place_.offset,
                        most_untaken](int64_t /*rows*/) mutable -> Poll<std::shared_ptr<Task>> {
      if (!source->has_stripe_near(near)) return NoValue::end;
      if (source->untaken >= most_untaken) return NoValue::pending;
      ++source->untaken;
      return {std::make_shared<Stripe>(source, std::exchange(near, near + kStripeBytes))};
    };
    window_.emplace(source_->executor, start, source_->options);
  }
  if (!head_) {
    auto stripe = window_->take<Stripe>();
    if (!stripe) return stripe.reason();
    head_ = std::move(*stripe);
  }
  if (!head_->is_done()) return NoValue::pending;
  if (source_->untaken-- == most_untaken) source_->executor->notify();
  std::optional<Records> records = std::exchange(head_, nullptr)->take(place_);
  return records ? Poll<Records>(std::move(*records)) : NoValue::end;
}

}  // namespace feedmill
