// The messages between the supervisor and a worker. Both are the same build, so the format is private.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/opencl/opencl.h"

namespace mfaktd::wire {

constexpr std::string_view kWorkerFlag = "--internal-worker";

struct List {
  std::string driver;
};
struct Open {
  opencl::DeviceInfo device;  // with no driver: the native engine
  opencl::Options options;    // the native engine takes sieve_threads as its threads
};
struct Measure {
  Batch batch;
};
// A worker gets one List, or an Open and then any number of the others.
using Request = std::variant<List, Open, Batch, Measure>;

struct Listed {
  std::vector<opencl::DeviceInfo> devices;
};
struct Opened {
  std::vector<KernelInfo> kernels;
};
// The batch being submitted, or 0 once that is over. It tells whose fault a crash in the compiler is.
struct Submitting {
  u64 batch = 0;
};
struct Collected {
  Findings findings;
  double seconds = 0;  // since the batch before it was done, or since it was submitted if that was later
};
struct Measured {
  std::vector<PartRate> parts;
};
// The worker's last word, or the supervisor's account of its end. Reads on from "the worker ".
struct Failed {
  std::string what;
};
using Reply = std::variant<Listed, Opened, Submitting, Collected, Measured, Failed>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);
// Nothing if the bytes are garbled, as those of a process that a driver has trampled may be.
std::optional<Request> decode_request(std::string_view bytes);
std::optional<Reply> decode_reply(std::string_view bytes);

}  // namespace mfaktd::wire
