#include "engine/opencl/mailbox.h"

#include <algorithm>
#include <cstring>

namespace mfaktd::opencl {

Mailbox::Mailbox(const Context& context, Queue& idle, size_t piece_count, size_t sample_count)
    : pieces(context, piece_count * sizeof(Piece)),
      report(context, sizeof(Report) + piece_count * sizeof(Tally)),
      samples(context, sample_count * sizeof(RawSample)),
      host_pieces_(context, idle, pieces.bytes()),
      host_report_(context, idle, report.bytes()),
      host_samples_(context, idle, samples.bytes()) {}

void Mailbox::open(Queue& queue, const Plan& plan) {
  arrival_.reset();
  report_bytes_ = sizeof(Report) + plan.steps.size() * sizeof(Tally);
  std::ranges::copy(plan.pieces, host_pieces_.as<Piece>());
  std::memset(host_report_.as<Report>(), 0, report_bytes_);
  queue.write(pieces, host_pieces_.as<Piece>(), plan.pieces.size() * sizeof(Piece));
  queue.write(report, host_report_.as<Report>(), report_bytes_);
}

void Mailbox::close(Queue& queue, size_t sample_count) {
  // All ones name no piece, so a read that does nothing cannot pass off an earlier batch's samples.
  std::memset(host_samples_.as<RawSample>(), 0xff, sample_count * sizeof(RawSample));
  queue.read(samples, host_samples_.as<RawSample>(), sample_count * sizeof(RawSample));
  queue.read(report, host_report_.as<Report>(), report_bytes_);
  arrival_ = queue.marker();
}

}  // namespace mfaktd::opencl
