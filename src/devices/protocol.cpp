#include "devices/protocol.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "os/checksum.h"

namespace cereal {

void save(BinaryOutputArchive& archive, const std::filesystem::path& path) { archive(path.native()); }
void load(BinaryInputArchive& archive, std::filesystem::path& path) {
  std::filesystem::path::string_type text;
  archive(text);
  path = text;
}

// Samples are most of the traffic, so they are copied as one block.
static_assert(std::has_unique_object_representations_v<mfaktd::Sample>);
void save(BinaryOutputArchive& archive, const std::vector<mfaktd::Sample>& samples) {
  archive(samples.size(), binary_data(samples.data(), std::span(samples).size_bytes()));
}
void load(BinaryInputArchive& archive, std::vector<mfaktd::Sample>& samples) {
  std::size_t count = 0;
  archive(count);
  samples.resize(count);
  archive(binary_data(samples.data(), std::span(samples).size_bytes()));
}

}  // namespace cereal

// The binding must name every field, so adding one to the struct without adding it here does not compile.
#define MFAKTD_FIELDS(Type, ...)                  \
  template <class Archive>                        \
  void serialize(Archive& archive, Type& value) { \
    auto& [__VA_ARGS__] = value;                  \
    archive(__VA_ARGS__);                         \
  }

namespace mfaktd {

MFAKTD_FIELDS(Number, exponent, kind)
MFAKTD_FIELDS(KRun, first, count)
MFAKTD_FIELDS(Interval, begin, end)
MFAKTD_FIELDS(Spots, window, length, stratum_bits, multiplier, addend)
MFAKTD_FIELDS(FormRows, number, form, bits, rows, least_k, greatest_k, by_orbits)
MFAKTD_FIELDS(KSpan, number, first, last, count)
MFAKTD_FIELDS(Work, runs, form_rows, span)
MFAKTD_FIELDS(Batch, id, number, kernel, work, window, job_size, sieve_limit, least_bits, spots, method,
              rarity)
MFAKTD_FIELDS(Findings, id, inverse, samples, covered, tested, sieve_limit, flaw)
MFAKTD_FIELDS(KernelInfo, name, min_bits, max_bits)
MFAKTD_FIELDS(MethodInfo, name, takes, most_points)
MFAKTD_FIELDS(ComingJob, exponent, size)
MFAKTD_FIELDS(Stage, number, lo, hi)
MFAKTD_FIELDS(PartRate, part, per_second, unit)
MFAKTD_FIELDS(Reading, watts, celsius)
MFAKTD_FIELDS(EngineSetup, tuned_rate, kernel_rates, choices, tuning_flaw, is_tuning_kept)

namespace opencl {

MFAKTD_FIELDS(DeviceInfo, driver, platform_index, device_index, platform, name, vendor, maker, driver_version,
              language_version, hardware_id, is_gpu, is_integrated, has_doubles, compute_units, megahertz,
              memory, largest_buffer, cache, local_memory, local_store, largest_group, declined)
MFAKTD_FIELDS(Options, cache, use_doubles, sieve_on_device, sieve_threads, longest_launch, rebuild,
              tune_thoroughly, skip_tuning, skip_unrolling, awaits_kernels)

}  // namespace opencl

namespace protocol {

MFAKTD_FIELDS(List, driver)
MFAKTD_FIELDS(OpenCpu, threads)
MFAKTD_FIELDS(OpenDevice, device, options)
MFAKTD_FIELDS(Expect, jobs)
MFAKTD_FIELDS(Submit, batch, is_streamed)
MFAKTD_FIELDS(Measure, stage, forms_allowed, kernel, indexes)
MFAKTD_FIELDS(Listed, devices)
MFAKTD_FIELDS(Opened, kernels, methods, setup)
MFAKTD_FIELDS(Submitting, batch)
MFAKTD_FIELDS(Collected, findings, seconds)
MFAKTD_FIELDS(Measured, parts)
MFAKTD_FIELDS(Sense, addresses)
MFAKTD_FIELDS(Sensed, readings)
MFAKTD_FIELDS(Failed, what)

// An empty struct cannot have a structured binding, so MFAKTD_FIELDS does not serve here.
template <class Archive>
void serialize(Archive& /*archive*/, AskSetup& /*request*/) {}

namespace {

template <class Message>
std::string encode_message(const Message& message) {
  thread_local std::ostringstream stream;  // making one takes longer than a tiny job's message
  stream.str("");
  cereal::BinaryOutputArchive{stream}(message);
  std::string bytes = stream.str();
  return bytes += checksum(bytes);
}

// The checksum comes first, because cereal would make room for a list of any garbled length.
template <class Message>
std::optional<Message> decode_message(std::string_view bytes) {
  constexpr std::size_t kChecksumLength = 8;
  const std::string_view body = bytes.substr(0, bytes.size() - kChecksumLength);
  if (bytes.substr(body.size()) != checksum(body)) return std::nullopt;
  thread_local std::istringstream stream;
  stream.str(std::string(body));
  Message message;
  try {
    cereal::BinaryInputArchive{stream}(message);
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return message;
}

}  // namespace

std::string encode(const Request& request) { return encode_message(request); }
std::string encode(const Reply& reply) { return encode_message(reply); }

Request decode_request(std::string_view bytes) {
  std::optional<Request> request = decode_message<Request>(bytes);
  if (!request) throw std::runtime_error("it was sent a garbled message");
  return std::move(*request);
}

Reply decode_reply(std::string_view bytes) {
  return decode_message<Reply>(bytes).value_or(Failed{"sent a garbled message"});
}

}  // namespace protocol
}  // namespace mfaktd
