#include "daemon/crew/worker.h"

#include <fmt/core.h>

#include <system_error>

#include "os/processors.h"

namespace mfaktd {

Worker::Worker(const wire::Request& first) {
  try {
    child_.emplace(wire::kWorkerFlag);
    send(first);
  } catch (const std::system_error& error) {
    why_not_started_ = error.code().message();
  }
}

void Worker::send(const wire::Request& request) {
  if (child_) child_->channel().send(wire::encode(request));
}

std::optional<wire::Reply> Worker::receive(std::optional<Seconds> limit) {
  if (!child_) return wire::Failed{"could not be started: " + why_not_started_};
  const Clock::time_point now = Clock::now();
  silence_ += std::min<Seconds>(now - last_look_, 4 * kLongestWait);
  last_look_ = now;
  if (const auto bytes = child_->channel().receive()) {
    silence_ = {};
    return wire::decode_reply(*bytes).value_or(wire::Failed{"sent a garbled message"});
  }
  if (child_->channel().closed()) return wire::Failed{child_->how_it_ended()};
  if (!limit) {
    silence_ = {};
  } else if (silence_ > *limit) {
    return wire::Failed{fmt::format("gave no answer for {:.0f} s", limit->count())};
  }
  return std::nullopt;
}

void Worker::wait(const std::vector<Worker*>& workers, std::chrono::milliseconds patience) {
  std::vector<Channel*> channels;
  for (Worker* each : workers) {
    if (!each->child_) return;
    channels.push_back(&each->child_->channel());
  }
  Channel::wait(channels, std::min(patience, kLongestWait));
}

wire::Open open_request(const opencl::DeviceInfo& device, const CrewOptions& options) {
  return {device,
          {.cache = cache_folder(),
           .use_doubles = options.use_doubles,
           .sieve_on_device = options.sieve_on_device,
           .sieve_threads = options.threads > 0 ? options.threads : os::usable_processors(),
           .longest_launch = options.longest_launch,
           .rebuild = options.rebuild,
           .tune_thoroughly = options.tune_thoroughly,
           .skip_tuning = options.skip_tuning}};
}

std::filesystem::path cache_folder() {
  if (const std::string given = environment_variable("CACHE_DIRECTORY"); !given.empty()) {
    return given.substr(0, given.find(':'));  // systemd lists each CacheDirectory=
  }
  if (const std::filesystem::path base = environment_variable("XDG_CACHE_HOME"); base.is_absolute()) {
    return base / "mfaktd";
  }
  const std::filesystem::path home = environment_variable("HOME");
  return home.empty() ? home : home / ".cache/mfaktd";
}

}  // namespace mfaktd
