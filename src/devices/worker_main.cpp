#include "devices/worker_main.h"

#include <deque>
#include <utility>

#include "devices/chunk.h"
#include "engine/cpu/cpu.h"
#include "os/awake_clock.h"
#include "os/event_loop.h"
#include "os/process.h"
#include "os/signals.h"

namespace mfaktd {
namespace {

using namespace std::chrono_literals;

class Server {
 public:
  Server(Channel& channel, const Backend& backend) : channel_(channel), backend_(backend) {}

  void run() {
    while (!channel_.closed()) {
      while (submitted_.size() < kMostSubmitted) {
        const std::optional<std::string> bytes = channel_.receive();
        if (!bytes) break;
        auto request = protocol::decode_request(*bytes);
        std::visit([&](auto& body) { handle(body); }, request);
      }
      // The supervisor may be waiting for these answers. A flush could read requests, which would then wait
      // through the sleep below.
      if (submitted_.size() < kMostSubmitted) channel_.send();
      const bool idle = submitted_.empty();
      if (!idle) collect();
      wait_for_events(idle ? 1h : 0h);
    }
  }

  // The engine may crash at any moment, and the first batch that is unanswered then gets the blame.
  void reply(const protocol::Reply& message) {
    channel_.add(protocol::encode(message));
    channel_.flush();
  }

 private:
  // Each batch in an OpenCL engine holds a megabyte or two of buffers, so the rest of a stream waits here.
  static constexpr std::size_t kMostSubmitted = 64;

  struct Submitted {
    double points;
    bool is_streamed;
  };

  void handle(const protocol::List& request) { reply(protocol::Listed{backend_.list(request.driver)}); }

  void handle(const protocol::OpenCpu& request) { adopt(cpu::open_engine({.threads = request.threads})); }
  void handle(const protocol::OpenDevice& request) { adopt(backend_.open(request.device, request.options)); }

  void adopt(std::unique_ptr<Engine> engine) {
    engine_ = std::move(engine);
    reply(protocol::Opened{engine_->kernels(), engine_->methods(), engine_->setup()});
  }

  void handle(const protocol::Expect& request) { engine_->expect(request.jobs); }

  void handle(protocol::Submit& request) {
    auto& [batch, is_streamed] = request;
    if (!is_streamed) reply(protocol::Submitting{batch.id});
    if (submitted_.empty()) busy_since_ = working_time();
    submitted_.push_back({static_cast<double>(batch.work.size()), is_streamed});
    engine_->submit(std::move(batch));
    if (!is_streamed) reply(protocol::Submitting{0});
  }

  void handle(const protocol::Measure& request) {
    const auto space = space_of(fresh_progress(request.stage, request.forms_allowed));
    const u128 indexes = std::min<u128>(request.indexes, space->size());
    std::vector<Batch> batches;
    for (Work& work : space->work({0, indexes}, request.stage))
      batches.push_back(
          Band{request.kernel, request.stage}.batch(std::move(work), static_cast<double>(space->size())));
    reply(protocol::Measured{engine_->measure_parts(batches, static_cast<double>(indexes))});
  }

  void handle(protocol::AskSetup /*request*/) { reply(engine_->setup()); }

  void handle(const protocol::Sense& request) {
    protocol::Sensed sensed;
    for (const std::string& each : request.addresses)
      sensed.readings[each] = sensors_.try_emplace(each, each).first->second.read();
    reply(sensed);
  }

  // Time spent stopped or asleep must not count as work, for which a duty cycle would rest.
  Seconds working_time() {
    if (take_continuation()) clock_.skip();
    return clock_.read();
  }

  // Batches that are found done together share their time by their points.
  void collect() {
    constexpr auto kLongestCollect = 20ms;  // the longest that a new batch waits to be noticed
    std::vector<Findings> done;
    double points = 0;
    bool is_streamed = true;
    while (done.size() < submitted_.size()) {
      std::optional<Findings> findings = engine_->collect(done.empty() ? kLongestCollect : 0ms);
      if (!findings) break;
      points += submitted_[done.size()].points;
      is_streamed &= submitted_[done.size()].is_streamed;
      done.push_back(std::move(*findings));
    }
    const Seconds now = working_time();
    if (!done.empty()) {
      const Seconds taken = now - std::exchange(busy_since_, now);
      for (Findings& each : done) {
        const double seconds = taken.count() * submitted_.front().points / points;
        channel_.add(protocol::encode(protocol::Collected{std::move(each), seconds}));
        submitted_.pop_front();
      }
    }
    if (!is_streamed || answering_.is_due()) channel_.flush();
  }

  Channel& channel_;
  const Backend& backend_;
  std::unique_ptr<Engine> engine_;
  std::map<std::string, Sensor> sensors_;
  AwakeClock clock_{5s};
  std::deque<Submitted> submitted_;
  Throttle answering_{10ms};  // in a stream, since each write costs the supervisor a whole step
  Seconds busy_since_{0};     // with the oldest submitted batch
};

}  // namespace

void run_worker(const Backend& backend) {
  const auto channel = Channel::to_parent();
  if (!channel) return;
  Server server(*channel, backend);
  try {
    server.run();
  } catch (const std::bad_alloc&) {
    server.reply(protocol::Failed{"ran out of memory"});
  } catch (const std::exception& error) {
    server.reply(protocol::Failed{std::string("failed: ") + error.what()});
  }
  std::_Exit(0);  // without destructors, in which a broken driver may hang
}

}  // namespace mfaktd
