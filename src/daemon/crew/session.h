// One device, driven step by step, for the commands that test or measure it. These calls block.
#pragma once

#include <span>
#include <stdexcept>

#include "daemon/crew/devices.h"
#include "daemon/crew/trials.h"
#include "daemon/crew/worker.h"

namespace mfaktd {

// Thrown by each call here once a signal has asked the program to stop.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

struct WorkerError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Inventory take_inventory(const CrewOptions& options);

// Each call may throw WorkerError. The next one then starts a new worker.
class Session {
 public:
  Session(Device device, CrewOptions options);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const std::vector<KernelInfo>& kernels() const { return kernels_; }
  // Each trial's flaw, which is empty if it passed.
  std::vector<std::string> run(std::span<const Trial> trials);
  std::vector<PartRate> measure(const Batch& batch);

 private:
  Worker& worker();
  template <class Answer>
  Answer await(Worker& worker);

  Device device_;
  CrewOptions options_;
  std::optional<Worker> worker_;
  std::vector<KernelInfo> kernels_;
};

}  // namespace mfaktd
