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

std::vector<KnownFactor> share_of(const KernelInfo& kernel, const Session& session,
                                  std::vector<KnownFactor> factors, bool every_kernel) {
  std::erase_if(factors, [&](const KnownFactor& each) {
    const KernelInfo* first =
        kernel_for(every_kernel ? std::span(&kernel, 1) : session.kernels(), bit_length(each.factor));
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

// Residues in a form's small patches, for the kernel that such work has most. -st2 runs every kernel on small
// patches and on large ones, as a long job would.
void add_form_checks(std::vector<Check>& checks, const Session& session, const KernelInfo& kernel,
                     const Options& options, Random& random) {
  constexpr int kUsualBits = 76;
  constexpr int kSmallPatchBits = 13;
  constexpr int kStackOfFourBits = 18;
  constexpr int kLargeStackBits = 19;
  constexpr int kLargePatchBits = 20;
  const auto add = [&](int patch_bits, u64 length, bool long_job) {
    for (Check& each : form_checks(options.kind, kernel, patch_bits, length, random)) {
      if (long_job) each.batch.job_size = kLongJob;
      checks.push_back(std::move(each));
    }
  };
  const KernelInfo* usual = kernel_for(session.kernels(), kUsualBits);
  const bool is_usual = usual != nullptr && usual->name == kernel.name;
  if (is_usual) add(kSmallPatchBits, kRunLength, false);  // fills a stack
  if (!options.every_kernel) return;
  if (is_usual) {
    for (const int patch_bits : {kStackOfFourBits, kLargeStackBits}) add(patch_bits, kRunLength, true);
  }
  for (const int patch_bits : {kSmallPatchBits, kLargePatchBits}) add(patch_bits, kRunLength / 8, true);
}

// Some built-in factors are composite, which no job would report. So these go straight to the engine.
std::vector<std::string> check_directly(Session& session, const KernelInfo& kernel,
                                        const std::vector<KnownFactor>& factors, const Options& options,
                                        bool forms_allowed, std::map<Form, std::size_t>& by_form) try {
  Random random(std::random_device{}());
  std::vector<Check> checks;
  for (const KnownFactor& each : factors) {
    checks.push_back(factor_check(each, kernel.name, kRunLength, forms_allowed, random));
    ++by_form[checks.back().batch.work.form()];
  }
  add_range_checks(checks, kernel, options);
  if (forms_allowed) add_form_checks(checks, session, kernel, options, random);
  std::vector<std::string> flaws = session.run(checks);
  std::erase(flaws, "");
  return flaws;
} catch (const WorkerError& error) {
  return {error.what()};
}

// Works the chunk of a real stage that holds each factor, through the scheduler and its audit. Ends at a
// fault.
std::vector<std::string> search_as_jobs(Session& session, const KernelInfo& kernel,
                                        const std::vector<KnownFactor>& factors, bool forms_allowed,
                                        std::map<Form, std::size_t>& by_form) {
  constexpr double kLeastLength = 1 << 20;   // a job's first chunk
  constexpr double kSecondsAFactor = 0.01;   // on a GPU, enough for its deepest sieve
  constexpr std::size_t kMostUnrolled = 20;  // compiling for an exponent takes about a second
  const int verbosity = log::verbosity();
  std::vector<std::string> flaws;
  try {
    FactorSource source(
        factors, static_cast<u64>(std::max(kLeastLength, kSecondsAFactor * session.setup().tuned_rate)),
        forms_allowed);
    DeviceOptions options = session.release();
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

SelfTestResult test_device(Session& session, const std::vector<KnownFactor>& listed, const Options& options,
                           bool forms_allowed) {
  const std::vector<KnownFactor> for_engine =
      listed.empty() ? known_factors(options.kind) : std::vector<KnownFactor>();
  const std::vector<KnownFactor> for_jobs = listed.empty() ? known_form_factors(options.kind) : listed;
  SelfTestResult result;
  std::map<Form, std::size_t> by_form;
  for (const KernelInfo& kernel : std::vector(session.kernels())) {
    const std::vector<KnownFactor> direct = share_of(kernel, session, for_engine, options.every_kernel);
    const std::vector<KnownFactor> as_jobs = share_of(kernel, session, for_jobs, options.every_kernel);
    const std::size_t sought = direct.size() + as_jobs.size();
    if (sought == 0) continue;
    std::vector<std::string> flaws;
    if (!direct.empty()) flaws = check_directly(session, kernel, direct, options, forms_allowed, by_form);
    if (!as_jobs.empty() && flaws.empty())
      flaws = search_as_jobs(session, kernel, as_jobs, forms_allowed, by_form);

    log::info("  {:<24} 2^{:<2} to 2^{:<2} {:>5} factors  {}", kernel.name, kernel.min_bits, kernel.max_bits,
              sought, flaws.empty() ? "ok" : "FAILED");
    for (std::size_t i = 0; i < std::min(flaws.size(), kMostFlawsShown); ++i) {
      log::error("Kernel {}: {}", kernel.name, flaws[i]);
    }
    if (!flaws.empty()) result.failed_kernels.push_back(kernel.name);
    result.errors += flaws.size();
    result.searches += sought;
  }
  for (const KnownFactor& each : listed.empty() ? for_engine : listed) {
    if (kernel_for(session.kernels(), bit_length(each.factor)) != nullptr) continue;
    log::error("No kernel can find the factor {} of {}", each.factor, each.number.name());
    ++result.errors;
  }
  if (result.errors == 0) {
    log::result("Found {} through {}, {} through {} and {} through the classes", by_form[Form::kOctic],
                name_of(Form::kOctic), by_form[Form::kCubic], name_of(Form::kCubic), by_form[Form::kNone]);
    log::result("Self-test passed on {}: {} of {} factors found", session.device().title(), result.searches,
                result.searches);
  } else {
    log::error("Self-test FAILED on {}, with {}", session.device().title_with_driver(),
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
    return with_each_device(wanted, [&](Session& session) {
      const SelfTestResult result = test_device(session, list.factors, options, settings.allows_forms());
      return result.errors == 0 ? ExitCode::kDone : ExitCode::kSelfTest;
    });
  } catch (const Interrupted&) {
    log::error("The self-test was interrupted, and proves nothing");
    return ExitCode::kSelfTest;
  }
}

}  // namespace mfaktd
