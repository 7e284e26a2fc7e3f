#include "cli/benchmark.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/each_device.h"
#include "cli/options.h"
#include "files/text.h"
#include "os/signals.h"

namespace mfaktd {
namespace {

u128 total(const Fleet& fleet, u128 DeviceStatus::*count) {
  u128 sum = 0;
  for (const DeviceStatus& each : fleet.devices()) sum += each.*count;
  return sum;
}

Reading mean_power_and_peak(std::vector<Reading> readings) {
  Reading result;
  for (const Reading& each : readings) result.celsius = std::max(result.celsius, each.celsius);
  std::erase_if(readings, [](const Reading& each) { return each.watts == 0; });
  for (const Reading& each : readings) result.watts += each.watts / static_cast<double>(readings.size());
  return result;
}

DeviceOptions awaiting_kernels(DeviceOptions options) {
  options.opencl.awaits_kernels = true;
  return options;
}

}  // namespace

Benchmark::Benchmark(const DeviceOptions& options, bool forms_allowed)
    : source_(forms_allowed), scheduler_(source_, awaiting_kernels(options)) {}

std::vector<Workload> chosen_workloads(const std::string& names) {
  if (names.empty()) return {kWorkloads.begin(), kWorkloads.end()};
  std::vector<Workload> chosen;
  for (const std::string_view name : split(names, ',')) {
    const auto* found = std::ranges::find(kWorkloads, name, &Workload::name);
    if (found == kWorkloads.end()) {
      std::string known;
      for (const Workload& each : kWorkloads) known += fmt::format(" {}", each.name);
      throw UsageError(fmt::format("there is no workload \"{}\"; the choices are:{}", name, known));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

// Work that is redone counts once.
u128 Benchmark::swept() {
  u128 count = source_.handed_over();
  for (const Job& job : scheduler_.jobs().all()) count -= job.work().unswept().size();
  return count;
}

void Benchmark::read_sensors() {
  Reading all;
  bool is_metered = true;
  for (const DeviceStatus& each : fleet().devices()) {
    if (is_released(each.state)) continue;
    const Reading& reading = each.reading;
    is_metered &= reading.watts > 0;
    all = {is_metered ? all.watts + reading.watts : 0, std::max(all.celsius, reading.celsius)};
  }
  readings_.push_back(all);
}

// Ends just as a chunk comes in, so that a period holds whole chunks. Returns false if no device is left.
bool Benchmark::run_for(double seconds) {
  const Clock::time_point start = Clock::now();
  while (!fleet().failure()) {
    if (stop_requested()) throw Interrupted();
    const u128 before = swept();
    scheduler_.step();
    scheduler_.take_events();
    if (sampling_.is_due()) read_sensors();
    if (swept() > before && seconds_since(start) >= seconds) return true;
  }
  return false;
}

std::optional<Measurement> Benchmark::measure(const Stage& first, double seconds) {
  source_.start_from(first);
  scheduler_.wind_up();  // drops the last workload's jobs, which swept() then counts as done
  if (!run_for(0) || !run_for(std::min(seconds, 3 * Pace::kChunkSeconds))) return std::nullopt;

  const Clock::time_point start = Clock::now();
  readings_.clear();
  const u128 net_before = swept();
  const u128 swept_before = total(fleet(), &DeviceStatus::swept);
  const u128 tested_before = total(fleet(), &DeviceStatus::tested);
  if (!run_for(seconds)) return std::nullopt;
  const double elapsed = seconds_since(start);
  const auto tested = static_cast<double>(total(fleet(), &DeviceStatus::tested) - tested_before);
  const DeviceStatus fastest = std::ranges::max(fleet().devices(), {}, &DeviceStatus::rate);
  return Measurement{elapsed,
                     static_cast<double>(swept() - net_before) / elapsed,
                     tested / static_cast<double>(total(fleet(), &DeviceStatus::swept) - swept_before),
                     fastest.kernel,
                     fastest.sieve_limit,
                     mean_power_and_peak(readings_)};
}

}  // namespace mfaktd
