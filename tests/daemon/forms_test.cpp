// Whole stages by forms through the real scheduler, and what the audit and verify() catch in them.
#include "search/forms.h"

#include "daemon/form_faults.h"
#include "daemon/rig.h"
#include "engine/cpu/cpu.h"
#include "search/inspection.h"

namespace mfaktd::test {
namespace {

using testing::HasSubstr;

Assignment by_forms(const Stage& stage) { return {{.stage = stage, .space = SpaceKind::kForms}}; }

class ByForms : public Rig {
 protected:
  ByForms() { log::set_verbosity(0); }
};

// The forms start at the first level above 2^16 p^2, so each stage has two levels by forms, and the levels
// below them by classes. The exponents cover every class modulo 24, and most have a factor in those two
// levels.
TEST_F(ByForms, WholeStagesGiveTheFactorsOfTheClasses) {
  start("", {.devices = "c", .threads = 1});
  std::map<Form, int> found;
  for (const u64 p : {523, 541, 557, 563, 607, 617, 863, 1009}) {
    for (const NumberKind kind : {NumberKind::kMersenne, NumberKind::kWagstaff}) {
      const Stage stage{{p, kind}, 1, 18 + bit_length(u128{p} * p)};
      const std::set<u128> factors = work(stage).factors;
      expect_right(work(by_forms(stage)), factors);
      for (const u128 q : factors) found[form_of(q)] += q > power_of_two(stage.hi - 2) ? 1 : 0;
    }
  }
  EXPECT_GT(found[Form::kOctic], 0);
  EXPECT_GT(found[Form::kCubic], 0);
  EXPECT_EQ(device().faults, 0);
}

TEST_F(ByForms, WholeStagesOfSmallPatchesOrOrbitsGiveTheFactorsOfTheClasses) {
  start("", {.devices = "c", .threads = 1});
  std::map<Form, int> found;
  for (u64 p = 521; p < 720; p += 2) {
    if (!is_prime(p)) continue;
    const Stage stage{
        {p, p % 4 == 1 ? NumberKind::kMersenne : NumberKind::kWagstaff}, 1, 16 + bit_length(u128{p} * p)};
    const std::set<u128> factors = work(stage).factors;
    for (const SpaceKind space : {SpaceKind::kSmallForms, SpaceKind::kOrbits})
      expect_right(work(Assignment{{.stage = stage, .space = space}}), factors);
    for (const u128 q : factors) found[form_of(q)] += q > power_of_two(stage.hi - 5) ? 1 : 0;
  }
  EXPECT_GT(found[Form::kOctic], 0);
  EXPECT_GT(found[Form::kCubic], 0);
  EXPECT_EQ(device().faults, 0);
}

TEST_F(ByForms, AStageResumesWhereverItWasCutAndEndsOnIndexesWithNoWork) {
  start("a:b");
  Assignment resumed = by_forms({{1031}, 37, 39});
  const u128 size = Forms(resumed.stage()).size();
  resumed.shard = Interval{0, size / 3};
  Progress progress = work(resumed);
  for (const u128 end : {size / 3 + 1, size / 3 + 2, size - 1, size}) {
    progress = work(Assignment{.progress = progress, .shard = Interval{0, end}});
  }
  expect_right(progress, work(resumed.stage()).factors);
  EXPECT_THAT(logged(), testing::Not(HasSubstr("WARNING")));
}

class FaultyForm : public ByForms, public testing::WithParamInterface<Form> {};

// The stage must last some seconds. A loss of a tenth can pass in a shorter one, and show only in the next.
// A slow device gives as many samples a second as a fast one, and leaves the processor to other tests.
TEST_P(FaultyForm, TheAuditCatchesEachFaultAndAcceptsNoneOfItsWork) {
  const std::string form(name_of(GetParam()));
  for (const std::string fault : {"wrong-coset", "skipped-patch", "shifted-walk", "short-ring"}) {
    source = {};
    start(fmt::format("a,rate=2e7,fault={},form={}", fault, form));
    folder.write("log", "");
    source.queued.push_back(by_forms({{1031}, 47, 48}));
    work_until([&] { return device().faults > 0 || !source.finished.empty(); });
    ASSERT_TRUE(source.finished.empty()) << fault;
    EXPECT_EQ(jobs().front().status(0).share_done, 0) << fault;
    // The Wagstaff numbers' cubic coset has cubes too, but in other classes.
    const std::string stranger = GetParam() == Form::kOctic ? "power character" : "not given";
    EXPECT_THAT(logged(), HasSubstr(fault == "wrong-coset" ? stranger : "expected of " + form));
  }
}

// The scheduler would fill the record only in a job of some seconds.
Progress with_full_record(const Stage& stage) {
  const Forms forms(stage);
  const auto engine = cpu::open_engine({.threads = 1});
  AuditRecord record(stage, forms.expected_primes(forms.whole()));
  for (Work& work : forms.work(forms.whole(), stage)) {
    Batch batch = Band{kernel_for(engine->kernels(), stage.hi)->name, stage}.batch(std::move(work), 1e6);
    batch.window = window_for(batch, record.rarity());
    record.add(inspect(batch, engine->run(batch), record.rarity()).samples, record.rarity());
  }
  Progress progress{.stage = stage, .audit = record.encode(), .space = SpaceKind::kForms};
  progress.done.add(forms.whole());
  return progress;
}

Progress with_samples(Progress progress, const std::function<void(std::vector<AuditSample>&, u128)>& alter) {
  const AuditRecord whole =
      AuditRecord::decode(progress.stage, progress.audit).value_or(AuditRecord(progress.stage, 0));
  std::vector<AuditSample> samples = whole.samples();
  alter(samples, whole.rarity());
  AuditRecord altered(progress.stage, 0);
  altered.add(samples, whole.rarity());
  progress.audit = altered.encode();
  return progress;
}

TEST_P(FaultyForm, VerifyCatchesEachFault) {
  const Stage stage{{1031}, 38, 39};
  const Progress sound = with_full_record(stage);
  ASSERT_EQ(verify(sound).flaw, "");
  const Patches patches(stage.number, GetParam(), stage.hi);
  for (const FormFault& fault : kFormFaults) {
    const auto lose = [&](std::vector<AuditSample>& samples, u128 /*rarity*/) {
      std::erase_if(samples, [&](const AuditSample& each) {
        const u128 q = stage.number.candidate(each.k);
        return form_of(q) == GetParam() && fault.loses(patches, q);
      });
    };
    EXPECT_NE(verify(with_samples(sound, lose)).flaw, "") << fault.name;
  }
  const auto add_from_wrong_coset = [&](std::vector<AuditSample>& samples, u128 rarity) {
    for (u128 k = stage.first_k();; ++k) {
      const u128 q = stage.number.candidate(k);
      if (!ClassSet(stage.number).holds(k) || form_of(q) != GetParam() || !is_prime(q) ||
          has_power_character(stage.number.kind, GetParam(), q)) {
        continue;
      }
      const AuditSample sample = sample_for(stage.number, k, false);
      if (sample.in_window(stage.number, rarity)) return samples.push_back(sample);
    }
  };
  EXPECT_THAT(verify(with_samples(sound, add_from_wrong_coset)).flaw, HasSubstr("not a true sample"));
}

INSTANTIATE_TEST_SUITE_P(, FaultyForm, testing::Values(Form::kOctic, Form::kCubic),
                         [](const auto& each) { return each.param == Form::kOctic ? "octic" : "cubic"; });

}  // namespace
}  // namespace mfaktd::test
