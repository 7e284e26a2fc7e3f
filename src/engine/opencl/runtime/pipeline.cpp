#include "engine/opencl/runtime/pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/opencl/runtime/devices.h"
#include "os/clock.h"
#include "os/platform.h"

namespace mfaktd::opencl {
namespace {

// One launch in this many is followed by a marker. It is prime, so that every queue gets markers in turn.
constexpr u32 kLaunchesAMarker = 7;
// The most unfinished markers. That much work lasts twice the longest nap, but does not fill the driver's
// command buffer, which would make the next call spin.
constexpr size_t kMostRunning = 18;
constexpr auto kShortestNap = std::chrono::microseconds(50);
constexpr auto kLongestNap = std::chrono::microseconds(20000);
constexpr size_t kMostSamples = size_t{1} << 22;

// Thrown when a device's answer cannot be true. It becomes Findings::flaw.
struct WrongAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void flush(QueueSlot& slot) {
  slot.queue.flush();
  slot.unflushed = 0;
}

// Guesses high, because a batch whose samples overflow their buffer must be run again.
// Under half of a patch's points are in the ring, most rows of orbits are empty, and under half of all
// candidates survive a sieve.
size_t sample_room(const Batch& batch, bool is_sieved, double width) {
  const auto in_window_among = [&](u64 candidates, u128 k) {
    return static_cast<double>(candidates) *
           std::min(1.0, width / static_cast<double>(batch.number.candidate(k))) / (is_sieved ? 2 : 1);
  };
  const FormRows& rows = batch.work.form_rows;
  double in_window = 0;
  for (const KRun& run : batch.work.runs) in_window += in_window_among(run.count, run.k(run.count / 2));
  const u32 sparseness = rows.by_orbits ? rows.orbits().rows_an_orbit() : 2;
  if (rows.form != Form::kNone)
    in_window = in_window_among(batch.work.size() / sparseness, rows.least_k) *
                static_cast<double>(rows.greatest_k - rows.least_k + 1) / static_cast<double>(rows.least_k);
  const u64 in_spots = (batch.work.size() / batch.spots.stratum() / sparseness + 2) * batch.spots.length;
  return static_cast<size_t>(std::min<double>(in_window + static_cast<double>(in_spots) + 256, kMostSamples));
}

}  // namespace

Pipeline::Pipeline(const cl::Context& context, const cl::CommandQueue& idle, u32 queues)
    : result_pool_(context, idle) {
  const cl::Device device = idle.getInfo<CL_QUEUE_DEVICE>();
  for (size_t index = 0; index < queues; ++index) {
    const bool shared = index > 0 && !may_overlap_launches(device);
    slots_.push_back({index, shared ? slots_[0].queue : cl::CommandQueue(context, device)});
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a loader that lacks a part of OpenCL 1.0 would throw
Pipeline::~Pipeline() {
  for (QueueSlot& slot : slots_) clFinish(slot.queue());  // queued copies still use the result buffers
}

void Pipeline::submit(Batch batch, const Arithmetic& arithmetic, Ladder ladder,
                      std::unique_ptr<Sweep> sweep) {
  const u128 least_q = batch.number.candidate(batch.work.least_k());
  Launch common{.window = arithmetic.coarse_window(batch.window, least_q),
                .spot_window = arithmetic.coarse_window(batch.spot_window(), least_q),
                .spot_length = batch.spots.length,
                .spot_multiplier = batch.spots.multiplier,
                .spot_addend = batch.spots.addend,
                .exponent_bits = ladder.exponent_bits,
                .stratum_bits = batch.spots.stratum_bits,
                .squarings = ladder.squarings,
                .start = ladder.start};
  // A candidate below 2^b needs a window of 2^b / rarity, and the whole window is at least 2^window_bits /
  // rarity.
  if (batch.rarity != 0 && common.window < Arithmetic::kAboveEveryTop)
    common.window_bits =
        std::max(bit_length(std::min(batch.window, kEveryResidue / batch.rarity) * batch.rarity) - 1, 0);
  const size_t room = sample_room(batch, sweep->sieve_limit != 0,
                                  std::ldexp(2 * static_cast<double>(common.window), arithmetic.top_bit));
  start(pending_.emplace_back(PendingBatch{std::move(batch), &arithmetic, common, std::move(sweep), room}));
  feed();
}

void Pipeline::start(PendingBatch& pending) {
  pending.buffers.clear();
  pending.buffers.resize(slots_.size());
  pending.launched.clear();
  pending.sweep->start();
  unlaunched_.push_back(&pending);
}

std::optional<Findings> Pipeline::collect(std::chrono::milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  for (auto nap = kShortestNap; !pending_.empty(); nap = std::min(2 * nap, kLongestNap)) {
    // Full queues keep the device busy through a long sleep. Otherwise the host's sieve is being awaited, and
    // the sleep must be short. So it must if they are full of brief batches.
    if (feed() && !pending_.front().sweep->keeps_to_one_queue) {
      nap = kLongestNap;
    } else if (!unlaunched_.empty()) {
      nap = std::min(nap, kLongestNap / 20);
    }
    if (auto findings = finish_oldest()) return findings;
    const Clock::time_point now = Clock::now();
    if (now >= deadline) break;
    sleep_briefly(std::min<Clock::duration>(nap, deadline - now));
  }
  return std::nullopt;
}

// Launches one batch after another: classes and forms side by side are a tenth slower on an H100.
bool Pipeline::feed() {
  while (!running_.empty() && is_done(running_.front())) running_.pop_front();
  while (!unlaunched_.empty() && running_.size() < kMostRunning && launch_next(*unlaunched_.front())) {
    PendingBatch& pending = *unlaunched_.front();
    if (pending.launched.size() < pending.sweep->launches) continue;
    for (QueueSlot& slot : slots_) {
      if (!pending.buffers[slot.index]) continue;
      pending.buffers[slot.index]->close(slot.queue, pending.sample_room);
      flush(slot);
    }
    unlaunched_.pop_front();
  }
  for (QueueSlot& slot : slots_) {
    if (slot.unflushed != 0) flush(slot);
  }
  return running_.size() == kMostRunning;
}

bool Pipeline::launch_next(PendingBatch& pending) {
  const bool is_brief = pending.sweep->keeps_to_one_queue;
  if (is_brief && pending.launched.empty())
    next_slot_ = std::ranges::min_element(slots_, {}, &QueueSlot::brief_launches)->index;
  QueueSlot& slot = slots_[next_slot_];
  const ResultBuffers& results = buffers_for(pending, slot);
  Launch launch = pending.common;
  // An odd multiplier keeps serials unique and scatters them, so a skipped launch changes the checksum.
  launch.serial = ++serial_ * 0x9e3779b1U;
  launch.index = static_cast<u32>(pending.launched.size());
  launch.tallies_length = length_of<Slice>(results.slices);
  launch.samples_length = static_cast<u32>(pending.sample_room);

  const std::optional<Sweep::Expected> expected = pending.sweep->launch(slot, results, launch);
  if (!expected) return false;
  if (serial_ % kLaunchesAMarker == 0) running_.push_back(marker(slot.queue));
  if (++slot.unflushed == os::kLaunchesAFlush) flush(slot);
  pending.launched.push_back({slot.index, *expected});
  if (is_brief) {
    ++slot.brief_launches;
  } else {
    next_slot_ = (next_slot_ + 1) % slots_.size();
  }
  return true;
}

ResultBuffers& Pipeline::buffers_for(PendingBatch& pending, QueueSlot& slot) {
  std::unique_ptr<ResultBuffers>& results = pending.buffers[slot.index];
  if (results) return *results;
  const size_t slices = std::max(pending.sweep->slices().size(), pending.sweep->launches);
  results = result_pool_.take(slices, pending.sample_room);
  results->open(slot.queue, pending.sweep->slices(), pending.sweep->launches);
  return *results;
}

std::optional<Findings> Pipeline::finish_oldest() {
  PendingBatch& pending = pending_.front();
  size_t most_samples = 0;
  for (const auto& results : pending.buffers) {
    if (!results) continue;
    if (!results->arrived()) return std::nullopt;
    most_samples = std::max<size_t>(most_samples, results->summary().samples);
  }
  if (pending.launched.size() < pending.sweep->launches) return std::nullopt;
  Findings findings;
  try {
    findings = check_launches(pending);
    if (most_samples > findings.tested)
      throw WrongAnswer(fmt::format("it counted {} samples among {} tests", most_samples, findings.tested));
    if (most_samples > kMostSamples)
      throw std::runtime_error(
          fmt::format("a batch gave {} samples, and at most {} fit", most_samples, kMostSamples));
    if (most_samples > pending.sample_room) {
      pending.sample_room = std::min(2 * most_samples, kMostSamples);
      start(pending);
      return std::nullopt;
    }
    read_samples(pending, findings);
  } catch (const WrongAnswer& wrong) {
    findings = {.id = pending.batch.id, .flaw = wrong.what()};
  }
  for (auto& results : pending.buffers) {
    if (results) result_pool_.give_back(std::move(results));
  }
  pending_.pop_front();
  return findings;
}

Findings Pipeline::check_launches(const PendingBatch& pending) {
  Findings findings{.id = pending.batch.id,
                    .inverse = pending.arithmetic->inverse,
                    .sieve_limit = pending.sweep->sieve_limit};
  for (size_t i = 0; i < pending.launched.size(); ++i) {
    const auto& [slot, expected] = pending.launched[i];
    const Tally& tally = pending.buffers[slot]->tally(i);
    if (tally.covered != expected.covered || tally.checksum != expected.checksum ||
        tally.tested != expected.tested.value_or(tally.tested)) {
      throw WrongAnswer(fmt::format(
          "a launch did not do what it was asked: it swept {} of {} candidates, and its checksum is {}",
          tally.covered, expected.covered, tally.checksum == expected.checksum ? "right" : "wrong"));
    }
    findings.covered += tally.covered;
    findings.tested += tally.tested;
  }
  return findings;
}

// The host finds each point's candidate anew. So if the device's was wrong, the residue is not that of this
// k.
void Pipeline::read_samples(const PendingBatch& pending, Findings& findings) {
  const Batch& batch = pending.batch;
  const u64 points = batch.work.size();
  const auto k_at = batch.work.k_at_point();
  for (const auto& results : pending.buffers) {
    if (!results) continue;
    const Report& report = results->summary();
    if (report.refusals != 0) throw WrongAnswer("a kernel found a buffer too short for its work");
    for (size_t i = 0; i < report.samples; ++i) {
      const RawSample& raw = results->sample(i);
      if (raw.point >= points) throw WrongAnswer("it reported a candidate that it was not given");
      const std::optional<u128> k = k_at(raw.point);
      if (!k) continue;
      const u128 q = batch.number.candidate(*k);
      const u128 residue = pending.arithmetic->residue(raw, q);
      if (batch.wants(residue, q, batch.spots.holds(raw.point))) findings.samples.push_back({*k, residue});
    }
  }
}

}  // namespace mfaktd::opencl
