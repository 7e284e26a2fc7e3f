// -st, -st2 and -st --factors FILE.
#include "cli/self_test.h"

#include <algorithm>
#include <map>

#include "cli/configure.h"
#include "cli/each_device.h"
#include "cli/factor_list.h"
#include "daemon/scheduler.h"
#include "files/text.h"
#include "os/log.h"
#include "os/signals.h"
#include "sources/factor_source.h"

namespace mfaktd {
namespace {

constexpr u64 kRunLength = u64{1} << 18;  // reaches across the edges of the sieves' tiles
constexpr u64 kEdgeLength = 2048;
constexpr double kLongJob = 1e15;  // long enough to repay any set-up
constexpr std::size_t kMostFlawsShown = 10;

std::vector<KnownFactor> share_of(const KernelInfo& kernel, const DeviceController& device,
                                  std::vector<KnownFactor> factors, bool every_kernel) {
  std::erase_if(factors, [&](const KnownFactor& each) {
    const KernelInfo* first =
        kernel_for(every_kernel ? std::span(&kernel, 1) : device.engine().kernels, bit_length(each.factor));
    return first == nullptr || first->name != kernel.name;
  });
  return factors;
}

// Residues and sieve output at the ends of the kernel's range, for a short, a usual and the longest exponent.
void add_range_checks(std::vector<Check>& checks, const KernelInfo& kernel, const Options& options) {
  constexpr u64 kUsual = 147'232'741;
  const auto add = [&](u64 exponent, bool long_job) {
    for (Check& each : range_checks({exponent, options.kind}, kernel, kEdgeLength)) {
      if (long_job) each.batch.job_size = kLongJob;
      checks.push_back(std::move(each));
    }
  };
  for (const u64 exponent : {u64{1277}, kUsual, (u64{1} << kMaxExponentBits) - 59}) add(exponent, false);
  if (options.every_kernel) add(kUsual, true);
}

// -st takes the methods for the forms with the kernel that each of their factors would get. -st2 takes every
// kernel, and the first of a method's factors as a long job would.
void add_method_checks(std::vector<Check>& checks, const DeviceController& device, const KernelInfo& kernel,
                       const Options& options, Random& random) {
  constexpr double kSpotted = 1.0 / 4;
  for (const MethodInfo& method : device.engine().methods) {
    std::vector<Check> its = method_checks(method, kernel, kSpotted, random);
    if (options.every_kernel && !its.empty()) its.front().batch.job_size = kLongJob;
    for (Check& each : its) {
      if (share_of(kernel, device, {{each.batch.number, each.factor}}, options.every_kernel).empty())
        continue;
      checks.push_back(each);
      if (options.kind == NumberKind::kMersenne) continue;
      // The spots check the same rows with the other cosets.
      each.batch.number.kind = each.batch.work.form_rows.number.kind = options.kind;
      checks.push_back({each.batch});
    }
  }
}

// Some built-in factors are composite, which no job would report. So these go straight to the engine.
std::vector<Check> direct_checks(const DeviceController& device, const KernelInfo& kernel,
                                 const Options& options, bool forms_allowed) {
  Random random(std::random_device{}());
  std::vector<Check> checks;
  for (const KnownFactor& each : share_of(kernel, device, known_factors(options.kind), options.every_kernel))
    checks.push_back(factor_check(each, kernel.name, kRunLength, random));
  if (checks.empty()) return checks;
  add_range_checks(checks, kernel, options);
  if (forms_allowed) add_method_checks(checks, device, kernel, options, random);
  return checks;
}

// Ends at a fault.
std::vector<std::string> run_checks(DeviceController& device, std::span<const Check> checks) {
  constexpr std::size_t kInFlight = 8;
  std::vector<std::string> flaws;
  for (std::size_t first = 0; first < checks.size() && flaws.empty(); first += kInFlight) {
    flaws = carry_out(device, [&] {
      for (const Check& each : checks.subspan(first, std::min(kInFlight, checks.size() - first)))
        device.submit(each);
    });
  }
  return flaws;
}

// Works the chunk of a real stage that holds each factor, through the scheduler and its audit. Ends at a
// fault.
std::vector<std::string> search_as_jobs(DeviceController& device, const KernelInfo& kernel,
                                        const std::vector<KnownFactor>& factors, bool forms_allowed,
                                        std::map<Form, std::size_t>& by_form) {
  constexpr double kLeastLength = 1 << 20;   // a job's first chunk
  constexpr double kSecondsAFactor = 0.01;   // on a GPU, enough for its deepest sieve
  constexpr std::size_t kMostUnrolled = 20;  // compiling for an exponent takes about a second
  const int verbosity = log::verbosity();
  std::vector<std::string> flaws;
  try {
    FactorSource source(
        factors, static_cast<u64>(std::max(kLeastLength, kSecondsAFactor * device.engine().setup.tuned_rate)),
        forms_allowed);
    device.stop_worker();
    DeviceOptions options = device.options();
    options.devices = device.device().id;
    options.preferred_kernel = kernel.name;
    options.opencl.skip_unrolling = factors.size() > kMostUnrolled;
    if (verbosity == 1) log::set_verbosity(0);  // these jobs are not the user's
    for (Scheduler scheduler(source, options);
         flaws.empty() && !scheduler.jobs().is_drained() && !stop_requested();) {
      scheduler.step();
      for (const Event& each : scheduler.take_events()) {
        if (const auto* fault = std::get_if<event::Fault>(&each)) flaws.push_back(fault->message);
      }
      if (const auto& failure = scheduler.fleet().failure()) flaws.push_back(failure->message);
    }
    std::ranges::copy(source.misses(), std::back_inserter(flaws));
    for (const auto& [form, count] : source.found()) by_form[form] += count;
  } catch (const std::runtime_error& error) {
    flaws.emplace_back(error.what());
  }
  log::set_verbosity(verbosity);
  if (stop_requested()) throw Interrupted();
  return flaws;
}

}  // namespace

SelfTestResult test_device(DeviceController& device, const std::vector<KnownFactor>& listed,
                           const Options& options, bool forms_allowed) {
  const std::vector<KnownFactor> for_jobs = listed.empty() ? known_form_factors(options.kind) : listed;
  SelfTestResult result;
  std::map<Form, std::size_t> by_form;
  for (const KernelInfo& kernel : std::vector(device.engine().kernels)) {
    const std::vector<Check> direct =
        listed.empty() ? direct_checks(device, kernel, options, forms_allowed) : std::vector<Check>();
    const std::vector<KnownFactor> as_jobs = share_of(kernel, device, for_jobs, options.every_kernel);
    std::size_t sought = as_jobs.size();
    for (const Check& each : direct) {
      if (each.factor != 0) ++sought, ++by_form[each.batch.work.form()];
    }
    if (sought == 0) continue;
    std::vector<std::string> flaws = run_checks(device, direct);
    if (!as_jobs.empty() && flaws.empty())
      flaws = search_as_jobs(device, kernel, as_jobs, forms_allowed, by_form);

    log::info("  {:<24} 2^{:<2} to 2^{:<2} {:>5} factors  {}", kernel.name, kernel.min_bits, kernel.max_bits,
              sought, flaws.empty() ? "ok" : "FAILED");
    for (std::size_t i = 0; i < std::min(flaws.size(), kMostFlawsShown); ++i) {
      log::error("Kernel {}: {}", kernel.name, flaws[i]);
    }
    if (!flaws.empty()) result.failed_kernels.push_back(kernel.name);
    result.errors += flaws.size();
    result.searches += sought;
  }
  for (const KnownFactor& each : listed.empty() ? known_factors(options.kind) : listed) {
    if (kernel_for(device.engine().kernels, bit_length(each.factor)) != nullptr) continue;
    log::error("No kernel can find the factor {} of {}", each.factor, each.number.name());
    ++result.errors;
  }
  if (result.errors == 0) {
    log::result("Found {} through {}, {} through {} and {} through the classes", by_form[Form::kOctic],
                name_of(Form::kOctic), by_form[Form::kCubic], name_of(Form::kCubic), by_form[Form::kNone]);
    log::result("Self-test passed on {}: {} of {} factors found", device.device().title(), result.searches,
                result.searches);
  } else {
    log::error("Self-test FAILED on {}, with {}", device.device().title_with_driver(),
               count_of(result.errors, "error"));
  }
  return result;
}

ExitCode self_test_command(const Options& options, const Settings& settings) {
  const DeviceOptions wanted = device_options(options, settings);
  FactorList list;
  if (!options.factors_file.empty()) list = read_factor_list(options.factors_file, options.kind);
  if (!list.false_lines.empty()) {
    for (const std::string& each : list.false_lines) log::error("{}", each);
    log::error("Self-test FAILED: the list has factors that cannot be found");
    return ExitCode::kSelfTest;
  }
  try {
    DevicePool pool(wanted);
    return with_each_device(pool, [&](DeviceController& device) {
      const SelfTestResult result = test_device(device, list.factors, options, settings.allows_forms());
      return result.errors == 0 ? ExitCode::kDone : ExitCode::kSelfTest;
    });
  } catch (const Interrupted&) {
    log::error("The self-test was interrupted, and proves nothing");
    return ExitCode::kSelfTest;
  }
}

}  // namespace mfaktd
