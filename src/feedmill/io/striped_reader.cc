#include "feedmill/io/striped_reader.h"

#include "feedmill/io/io_threads.h"
#include "feedmill/runtime/meter.h"

namespace feedmill {

struct StripedReader::Source {
  /// The start of a record within a stripe's length from `offset`, or so it seems.
  std::optional<int64_t> boundary_near(int64_t offset) const {
    if (offset == first_offset) return offset;
    for (const int64_t size : {int64_t{2} << 10, int64_t{32} << 10, kStripeBytes - 1}) {
      const Buffer bytes = read(offset, size);
      const auto start = cutter->guess_start({bytes.data<char>(), static_cast<size_t>(size)});
      if (start) return offset + *start;
    }
    return std::nullopt;
  }

  /// Null unless it holds whole records alone.
  std::unique_ptr<Stripe> stripe_near(int64_t offset) const try {
    const Meter::Scope charged(meter.get(), /*may_block=*/true, /*is_serial=*/false);
    const auto begin = boundary_near(offset);
    const auto end = boundary_near(offset + kStripeBytes);
    if (!begin || !end) return nullptr;
    const int64_t size = *end - *begin;
    auto stripe = std::make_unique<Stripe>(Stripe{read(*begin, size), {}});
    file->check_unchanged();
    cutter->fresh()->cut({stripe->bytes.data<char>(), static_cast<size_t>(size)}, false,
                         stripe->cuts);
    const bool is_whole = stripe->cuts.next.offset == size && !stripe->cuts.starts.empty();
    return is_whole ? std::move(stripe) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }

  Buffer read(int64_t offset, int64_t size) const {
    Buffer bytes = Buffer::allocate(size);
    file->read_at(offset, {bytes.data<char>(), static_cast<size_t>(size)});
    return bytes;
  }

  std::unique_ptr<const LocalFile> file;
  std::unique_ptr<const Cutter> cutter;
  int64_t first_offset;
  std::shared_ptr<Meter> meter;
};

StripedReader::StripedReader(std::unique_ptr<const LocalFile> file,
                             std::unique_ptr<const Cutter> cutter, const RecordPlace& from,
                             int64_t most_at_once, std::shared_ptr<Meter> meter)
    : source_(new Source{std::move(file), std::move(cutter), from.offset, std::move(meter)}),
      place_(from),
      most_at_once_(most_at_once),
      next_offset_(from.offset) {}

void StripedReader::start_stripe() {
  // Whoever waits for a deferred call first makes it, so no stripe waits for a thread.
  stripes_.push_back(std::async(std::launch::deferred, [source = source_, offset = next_offset_] {
    return source->stripe_near(offset);
  }));
  next_offset_ += kStripeBytes;
  if (stripes_.size() > 1) run_on_io_threads([stripe = stripes_.back()] { stripe.wait(); });
}

std::optional<Records> StripedReader::next() {
  at_once_ = std::min(at_once_ + 1, most_at_once_);
  while (std::ssize(stripes_) < at_once_ &&
         next_offset_ + 2 * kStripeBytes <= source_->file->size())
    start_stripe();
  if (stripes_.empty()) return std::nullopt;
  const auto made = std::move(stripes_.front());
  stripes_.pop_front();
  if (!made.get()) return std::nullopt;
  auto& [bytes, cuts] = *made.get();
  const RecordPlace before = place_;
  place_ = {before.offset + cuts.next.offset, before.record + cuts.next.record,
            before.line + cuts.next.line};
  cuts.lines.shift(before.record, before.line);
  return Records::of(std::move(cuts), bytes, before);
}

}  // namespace feedmill
