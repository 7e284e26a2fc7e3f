#include "daemon/fake_engine.h"

#include <algorithm>
#include <csignal>
#include <deque>
#include <fstream>
#include <map>
#include <random>
#include <sstream>
#include <thread>

#include "daemon/form_faults.h"
#include "engine/cpu/cpu.h"
#include "os/clock.h"
#include "search/gmp.h"
#include "search/inspection.h"

namespace mfaktd::test {
namespace {

using Script = std::map<std::string, std::string>;

Script parse(const std::string& driver) {
  Script script{{"after", "0"}, {"until", "2000000000"}, {"rate", "1e30"}, {"split", "0"}, {"tuned", "0"}};
  std::istringstream items(driver);
  std::getline(items, script["name"], ',');
  for (std::string key; std::getline(items, key, '=');) std::getline(items, script[key], ',');
  return script;
}

// The same candidates go wrong every time.
u64 scrambled(u128 n) { return std::hash<std::string>()(std::to_string(static_cast<u64>(n))); }
bool one_in(u64 n, u128 k) { return scrambled(k) % n == 0; }

bool holds(const KRun& run, u128 k) {
  return k >= run.first && k <= run.last() && (k - run.first) % kClassModulus == 0;
}

void shift_sieve(const Batch& batch, Findings& findings) {
  const mpz_class primes = mpz_class::primorial(kMinSieveLimit);
  std::erase_if(findings.samples, [&](const Sample& each) {
    return gcd(primes, to_mpz(batch.number.candidate(each.k + kClassModulus))) != 1;
  });
}

bool takes(const KernelInfo& kernel, const Batch& batch) {
  return batch.work.least_k() > batch.number.last_k_below(kernel.min_bits) &&
         batch.work.greatest_k() <= batch.number.last_k_below(kernel.max_bits);
}

// With `spares_spots`, only the count can show the loss.
void lose_if(const Batch& batch, Findings& findings, bool spares_spots,
             const std::function<bool(u128)>& is_lost) {
  std::vector<u128> spared;
  if (spares_spots) spared = batch.work.list(batch.spots.among({0, batch.work.size()}));
  std::erase_if(findings.samples, [&](const Sample& each) {
    return is_lost(batch.number.candidate(each.k)) && std::ranges::count(spared, each.k) == 0;
  });
}

class FakeEngine final : public Engine {
 public:
  explicit FakeEngine(Script script) : script_(std::move(script)) {}

  [[nodiscard]] std::vector<KernelInfo> kernels() const override {
    const int split = std::stoi(script_.at("split"));
    if (split == 0) return {{"first", 1, 96}, {"second", 1, 96}};
    return {{"first", split, 96}, {"first-low", 1, split}, {"second", split, 96}, {"second-low", 1, split}};
  }

  [[nodiscard]] std::vector<MethodInfo> methods() const override { return engine_->methods(); }

  void submit(Batch batch) override {
    if (strikes("compile-crash", batch)) std::abort();
    if (strikes("compile-error", batch)) throw std::runtime_error("the compiler says no");
    const KernelInfo range = *std::ranges::find(all_kernels_, batch.kernel, &KernelInfo::name);
    if (!takes(range, batch)) throw std::invalid_argument("the work is outside the kernel's range");
    batches_.push_back(std::move(batch));
  }

  std::optional<Findings> collect(std::chrono::milliseconds patience) override {
    if (patience.count() == 0) return std::nullopt;  // it works only while it is waited for
    const Batch batch = std::move(batches_.front());
    batches_.pop_front();
    const auto due =
        Clock::now() + Seconds(static_cast<double>(batch.work.size()) / std::stod(script_["rate"]));
    const bool is_work = batch.window != kEveryResidue && batch.window != 1;
    Batch searched = batch;
    if (is_work && strikes("wrong-coset", batch)) searched.work.form_rows.number.kind = NumberKind::kWagstaff;
    Findings findings = search(std::move(searched));
    if (!findings.samples.empty() &&
        (strikes("always-wrong", batch) ||
         (batch.job_size > 1e6 && batch.window == kEveryResidue && strikes("wrong-for-job", batch)))) {
      findings.samples.back().residue ^= 4;
    }
    if (is_work) ++work_batches_;
    if (is_work && work_batches_ > std::stoi(script_["after"]) &&
        work_batches_ <= std::stoi(script_["until"]))
      spoil(batch, findings);
    std::this_thread::sleep_until(due);
    return findings;
  }

  std::vector<PartRate> measure_parts(std::span<const Batch> /*batches*/, double /*candidates*/) override {
    return {};
  }
  [[nodiscard]] EngineSetup setup() const override { return {std::stod(script_.at("tuned"))}; }

 private:
  // With the last of the native kernels, which has the whole range, unless a faster one will do.
  Findings search(Batch batch) {
    for (const KernelInfo& each : engine_->kernels()) {
      if (!takes(each, batch)) continue;
      batch.kernel = each.name;
      break;
    }
    return engine_->run(std::move(batch));
  }

  bool strikes(const std::string& fault, const Batch& batch) {
    if (script_["fault"] != fault || (!script_["kernel"].empty() && script_["kernel"] != batch.kernel))
      return false;
    if (!script_["form"].empty() && script_["form"] != name_of(batch.work.form())) return false;
    const std::string& marker = script_["once"];
    return marker.empty() || (!std::filesystem::exists(marker) && std::ofstream(marker));
  }

  void spoil(const Batch& batch, Findings& findings) {
    if (strikes("crash", batch)) std::raise(SIGKILL);
    if (strikes("hang", batch)) std::this_thread::sleep_for(std::chrono::hours(1));
    if (strikes("short", batch)) --findings.covered;
    if (strikes("stale", batch)) findings.samples.push_back({1, 1});
    if (strikes("shifted", batch)) shift_sieve(batch, findings);
    if (strikes("wrong", batch)) {
      // Garbage lands in the window as often as a true residue does.
      for (Sample& each : findings.samples) each.residue ^= one_in(100, each.k) ? 4 : 0;
    }
    if (strikes("silent", batch)) findings.samples.clear();
    const bool spares_spots = script_["spots"] != "lost";
    const auto is_lost = [&](u128 n) {
      return static_cast<double>(scrambled(n) % 1'000'000) < 10'000 * std::stod(script_["percent"]);
    };
    if (strikes("lose", batch)) lose_if(batch, findings, spares_spots, is_lost);
    if (batch.work.form() != Form::kNone && strikes("lose-patches", batch)) {
      const FormRows& rows = batch.work.form_rows;
      lose_if(batch, findings, spares_spots, [&](u128 q) {
        return is_lost(rows.locate(q).value_or(0) / (rows.points() / rows.row_length()));
      });
    }
    for (const FormFault& fault : kFormFaults) {
      if (!strikes(fault.name, batch)) continue;
      lose_if(batch, findings, spares_spots,
              [&](u128 q) { return fault.loses(batch.work.form_rows.patches(), q); });
    }
    if (strikes("skip", batch)) {
      auto work = batch.work;
      work.spell_out();
      for (const KRun& run : work.runs) {
        if (one_in(10, run.first))
          std::erase_if(findings.samples, [&](const Sample& each) { return holds(run, each.k); });
      }
    }
  }

  Script script_;
  std::vector<KernelInfo> all_kernels_ = kernels();
  std::unique_ptr<Engine> engine_ = cpu::open_engine({.threads = 1, .low_priority = false});
  std::deque<Batch> batches_;
  int work_batches_ = 0;
};

}  // namespace

std::vector<opencl::DeviceInfo> list_fake(const std::string& driver) {
  if (driver.starts_with("lib")) throw std::runtime_error("there is no such library");
  Script script = parse(driver);
  if (script["fault"] == "list-crash") std::abort();
  return {{.driver = driver,
           .platform = "Fake",
           .name = script["name"],
           .hardware_id = script["address"],
           .is_gpu = true}};
}

std::unique_ptr<Engine> open_fake(const std::string& driver) {
  Script script = parse(driver);
  if (script["fault"] == "open-crash") std::abort();
  return std::make_unique<FakeEngine>(std::move(script));
}

}  // namespace mfaktd::test
