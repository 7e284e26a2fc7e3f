#include "engine/opencl/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <thread>

#include "engine/sieve_limit.h"
#include "os/clock.h"

namespace mfaktd::opencl {
namespace {

// A marker follows every so many launches; a prime number, so that the markers go round the queues.
constexpr u32 kLaunchesAMarker = 7;
// Markers queued ahead. Their launches outlast the longest nap twice over, yet never fill a driver's
// command ring, where the next call would spin.
constexpr size_t kMostRunning = 18;
constexpr auto kShortestNap = std::chrono::microseconds(50);
constexpr auto kLongestNap = std::chrono::microseconds(20000);
constexpr size_t kMostSamples = size_t{1} << 22;

// A guess, on the high side: a mailbox that proves too small costs a second run.
size_t sample_room(const Plan& plan, const Arithmetic& arithmetic, u128 window) {
  const double width =
      std::ldexp(2 * static_cast<double>(arithmetic.coarse_window(window)), arithmetic.top_bit);
  double expected = 0;
  for (const Span& span : plan.spans) {
    const auto middle = static_cast<double>(plan.number.candidate(span.k(span.count / 2)));
    expected += static_cast<double>(span.count) * std::min(1.0, width / middle) / 2;
  }
  return static_cast<size_t>(std::min<double>(expected + 256, kMostSamples));
}

}  // namespace

Pipeline::Pipeline(const Context& context, Queue& idle, const Shape& shape, std::unique_ptr<Sieve> sieve)
    : context_(context), idle_(idle), shape_(shape), sieve_(std::move(sieve)) {
  for (size_t index = 0; index < shape.queues; ++index) {
    lanes_.push_back({index, Queue(context), Buffer(context, 2 * shape.launch_bits() / 8)});
    lanes_.back().queue.clear(lanes_.back().marks);
  }
}

Pipeline::~Pipeline() {
  for (Lane& lane : lanes_) lane.queue.finish();  // queued copies still use the mailboxes
}

void Pipeline::submit(Batch batch, const Arithmetic& arithmetic, Schedule schedule,
                      std::shared_ptr<SizedKernel> sweep) {
  auto plan = std::make_shared<const Plan>(batch, shape_);
  const u32 wanted = batch.sieve_limit != 0 ? batch.sieve_limit : sieve_->best_limit(*plan, batch.job_size);
  const u32 limit = safe_sieve_limit(batch, std::min(wanted, sieve_->greatest_limit()));
  const size_t room = sample_room(*plan, arithmetic, batch.window);
  start(
      jobs_.emplace_back(Job{std::move(batch), &arithmetic, schedule, std::move(sweep), plan, limit, room}));
  feed();
}

void Pipeline::start(Job& job) {
  job.mailboxes.clear();
  job.mailboxes.resize(lanes_.size());
  job.launched.clear();
  if (job.sieve_limit != 0) sieve_->expect(job.plan, job.sieve_limit);
  unlaunched_.push_back(&job);
}

std::optional<Findings> Pipeline::collect(std::chrono::milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  for (auto nap = kShortestNap; !jobs_.empty(); nap = std::min(2 * nap, kLongestNap)) {
    // Full queues need no quick look, but the host's sieve does.
    if (feed()) {
      nap = kLongestNap;
    } else if (!unlaunched_.empty()) {
      nap = std::min(nap, kLongestNap / 20);
    }
    if (auto findings = finish_oldest()) return findings;
    const Clock::time_point now = Clock::now();
    if (now >= deadline) break;
    std::this_thread::sleep_for(std::min<Clock::duration>(nap, deadline - now));
  }
  return std::nullopt;
}

// Returns whether the queues are full.
bool Pipeline::feed() {
  while (!running_.empty() && running_.front().done()) running_.pop_front();
  bool launched = false;
  while (!unlaunched_.empty() && running_.size() < kMostRunning && launch_next(*unlaunched_.front())) {
    launched = true;
    Job& job = *unlaunched_.front();
    if (job.launched.size() < job.plan->steps.size()) continue;
    for (Lane& lane : lanes_) {
      if (job.mailboxes[lane.index]) job.mailboxes[lane.index]->close(lane.queue, job.sample_room);
    }
    unlaunched_.pop_front();
  }
  if (launched) {
    for (Lane& lane : lanes_) lane.queue.flush();
  }
  return running_.size() == kMostRunning;
}

bool Pipeline::launch_next(Job& job) {
  Lane& lane = lanes_[next_lane_];
  const Mailbox& mailbox = mailbox_for(job, lane);
  const Plan::Step& step = job.plan->steps[job.launched.size()];
  Launch launch = step.launch;
  launch.step = 2 * job.batch.number.exponent * kClassModulus;
  launch.tile_bits = shape_.tile_bits;
  launch.segment_tiles = shape_.segment_tiles;
  launch.window = job.arithmetic->coarse_window(job.batch.window);
  launch.program = job.schedule.program;
  launch.squarings = job.schedule.squarings;
  launch.start = job.schedule.start;
  launch.serial = ++serial_ * 0x9e3779b1U;  // odd, so distinct; spread, so that no two sums agree by habit
  launch.index = static_cast<u32>(job.launched.size());
  launch.pieces_length = launch.tallies_length = mailbox.pieces.length<Piece>();
  launch.marks_length = lane.marks.length() / 2;
  launch.samples_length = static_cast<u32>(job.sample_room);

  const std::optional<Sieved> sieved =
      job.sieve_limit != 0 ? sieve_->prepare(lane, *job.plan, job.sieve_limit, mailbox.pieces, launch)
                           : Sieved{};
  if (!sieved) return false;
  job.sweep->kernel.set_arguments(launch, mailbox.pieces, sieved->moduli, sieved->class_steps, sieved->roots,
                                  sieved->medium, sieved->firsts, sieved->patterns, lane.marks,
                                  sieved->stamps, mailbox.report, mailbox.samples);
  lane.queue.launch(job.sweep->kernel, launch.mark_groups + launch.tiles, job.sweep->group);
  if (serial_ % kLaunchesAMarker == 0) running_.push_back(lane.queue.marker());
  job.launched.push_back(
      {lane.index, step.seal + launch.tiles * (launch.serial + sieved->stamp), sieved->survivors});
  next_lane_ = (next_lane_ + 1) % lanes_.size();
  return true;
}

// Mailboxes are reused, because freeing a buffer can stall the device.
Mailbox& Pipeline::mailbox_for(Job& job, Lane& lane) {
  std::unique_ptr<Mailbox>& mailbox = job.mailboxes[lane.index];
  if (mailbox) return *mailbox;
  const size_t pieces = job.plan->pieces.size();
  if (!spare_mailboxes_.empty()) {
    mailbox = std::move(spare_mailboxes_.back());
    spare_mailboxes_.pop_back();
  }
  if (!mailbox || !mailbox->holds(pieces, job.sample_room)) {
    constexpr size_t kUsual = 4096;
    mailbox = std::make_unique<Mailbox>(context_, idle_, std::bit_ceil(std::max(pieces, kUsual)),
                                        std::bit_ceil(std::max(job.sample_room, kUsual)));
  }
  mailbox->open(lane.queue, *job.plan);
  return *mailbox;
}

std::optional<Findings> Pipeline::finish_oldest() {
  Job& job = jobs_.front();
  size_t most_samples = 0;
  for (const auto& mailbox : job.mailboxes) {
    if (!mailbox) continue;
    if (!mailbox->arrived()) return std::nullopt;
    most_samples = std::max<size_t>(most_samples, mailbox->summary().samples);
  }
  if (job.launched.size() < job.plan->steps.size()) return std::nullopt;
  if (most_samples > job.sample_room) {
    if (job.sample_room == kMostSamples) {
      throw std::runtime_error(
          fmt::format("a batch gave {} samples, and at most {} fit", most_samples, kMostSamples));
    }
    job.sample_room = std::min(2 * most_samples, kMostSamples);
    start(job);
    return std::nullopt;
  }
  Findings findings = findings_of(job);
  for (auto& mailbox : job.mailboxes) {
    if (mailbox) spare_mailboxes_.push_back(std::move(mailbox));
  }
  jobs_.pop_front();
  return findings;
}

Findings Pipeline::findings_of(const Job& job) {
  const Plan& plan = *job.plan;
  Findings findings{.id = job.batch.id, .inverse = job.arithmetic->inverse, .sieve_limit = job.sieve_limit};
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Expected& expected = job.launched[i];
    const Tally& tally = job.mailboxes[expected.lane]->tally(i);
    if (tally.covered != plan.steps[i].candidates || tally.seal != expected.seal ||
        tally.tested != expected.tested.value_or(tally.tested)) {
      throw std::runtime_error(fmt::format(
          "a launch did not do what it was asked: it swept {} of {} candidates, and its seal is {}",
          tally.covered, plan.steps[i].candidates, tally.seal == expected.seal ? "right" : "wrong"));
    }
    findings.covered += tally.covered;
    findings.tested += tally.tested;
  }
  for (const auto& mailbox : job.mailboxes) {
    if (!mailbox) continue;
    const Report& report = mailbox->summary();
    if (report.refusals != 0) throw std::runtime_error("a kernel was given a buffer too short for its work");
    for (u32 i = 0; i < job.batch.probe.count; ++i) {
      if (report.probe[i / 32] >> i % 32 & 1) findings.probe_survivors.push_back(i);
    }
    for (size_t i = 0; i < report.samples; ++i) {
      const RawSample& raw = mailbox->sample(i);
      if (raw.piece >= plan.spans.size() || raw.index >= plan.spans[raw.piece].count) {
        throw std::runtime_error("the device reported a candidate that it was not given");
      }
      const u128 k = plan.spans[raw.piece].k(raw.index);
      const u128 q = plan.number.candidate(k);
      const u128 residue = job.arithmetic->residue(raw, q);
      if (std::min(residue, q - residue) <= job.batch.window) findings.samples.push_back({k, residue});
    }
  }
  std::ranges::sort(findings.probe_survivors);
  return findings;
}

}  // namespace mfaktd::opencl
