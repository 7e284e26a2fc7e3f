// Faults of the host: work that is not what its indexes stand for, and work that is marked done and never
// sent.
#include "daemon/rig.h"
#include "search/forms.h"

namespace mfaktd::test {
namespace {

using testing::HasSubstr;

ChunkResult divided(const std::shared_ptr<const SearchSpace>& space, Interval indexes) {
  ChunkResult result{{.space = space, .indexes = indexes}};
  for (Work& work : space->work(indexes, space->stage()))
    result.batches.push_back(Band{"any", space->stage()}.batch(std::move(work), 0));
  return result;
}

TEST(Division, HoldsEachBatchToTheSearchSpace) {
  const auto space = std::make_shared<Forms>(Stage{{1031}, 30, 40});
  const ChunkResult sound = divided(space, {space->size() / 3, space->size() / 2});
  ASSERT_EQ(flaw_in_division(sound), "");
  ASSERT_EQ(sound.batches.size(), 8);  // two of classes, and both forms of three levels
  for (std::size_t i = 0; i < sound.batches.size(); ++i) {
    const auto flaw_after = [&](const std::function<void(Work&)>& alter) {
      ChunkResult altered = sound;
      alter(altered.batches[i].work);
      return flaw_in_division(altered);
    };
    EXPECT_NE(flaw_after([](Work& work) { work = {}; }), "");
    if (sound.batches[i].work.form() == Form::kNone) {
      EXPECT_NE(flaw_after([](Work& work) { work.runs.pop_back(); }), "");
      EXPECT_NE(flaw_after([](Work& work) { --work.runs.front().count; }), "");
      EXPECT_NE(flaw_after([](Work& work) { work.runs.back().first += kClassModulus; }), "");
    } else {
      EXPECT_NE(flaw_after([](Work& work) { --work.form_rows.rows.end; }), "");
      EXPECT_NE(flaw_after([](Work& work) { ++work.form_rows.rows.begin, ++work.form_rows.rows.end; }), "");
      EXPECT_NE(flaw_after([](Work& work) { --work.form_rows.greatest_k; }), "");
      EXPECT_NE(flaw_after([](Work& work) { work.form_rows.by_orbits = true; }), "");
      EXPECT_NE(flaw_after([](Work& work) { work.form_rows.number.kind = NumberKind::kWagstaff; }), "");
    }
  }
}

TEST(Division, FindsTheRightAmountOfWorkFromTheWrongPlace) {
  const auto space = std::make_shared<Classes>(kTwoFactors);
  ChunkResult result = divided(space, {5000, 5100});
  EXPECT_EQ(flaw_in_division(result), "");
  result.chunk.indexes = {5001, 5101};
  EXPECT_THAT(flaw_in_division(result), HasSubstr("is not what its indexes stand for"));
}

TEST(Division, HoldsSpansToTheWholeStage) {
  const auto space = std::make_shared<Classes>(Stage{{30000000001}, 1, 50});
  const auto flaw_of = [&](const std::vector<std::pair<int, int>>& bands) {
    ChunkResult result{{.space = space, .indexes = space->whole()}};
    for (const auto& [lo, hi] : bands) {
      const Band band{"any", {space->stage().number, lo, hi}};
      result.batches.push_back(band.batch(space->work(space->whole(), band.levels).at(0), 0));
    }
    return flaw_in_division(result);
  };
  EXPECT_EQ(flaw_of({{44, 50}, {1, 44}}), "");
  EXPECT_NE(flaw_of({{44, 50}}), "");
  EXPECT_NE(flaw_of({{44, 50}, {1, 43}}), "");
  EXPECT_NE(flaw_of({{44, 50}, {1, 45}}), "");
}

// A false alarm would keep such a stage from ever getting its result.
TEST(Division, EverySpaceOfTheFormsStandsForItsWholeStage) {
  Random random(1);
  for (int checked = 0; checked < 2000;) {
    const Number number{512 + random() % (u64{1} << (4 + random() % 37)),
                        random() % 2 == 0 ? NumberKind::kMersenne : NumberKind::kWagstaff};
    const int hi = static_cast<int>(36 + random() % 61);
    const Stage stage{number, std::max(1, hi - 1 - static_cast<int>(random() % (random() % 2 == 0 ? 7 : 96))),
                      hi};
    if (!is_prime(number.exponent) || !Forms::serves(stage)) continue;
    ++checked;
    const std::string record = AuditRecord(stage, 0).encode();
    ASSERT_EQ(verify({.stage = stage, .audit = record, .space = SpaceKind::kForms}).flaw, "")
        << stage.label();
  }
}

class Host : public Rig {
 protected:
  void mark_done_unsent() { jobs().front().assignment().progress.done.add({8'000'000, 8'000'001}); }

  // A seventh of the stage.
  void answer_without_samples() {
    const Interval indexes{7'600'000, 8'900'000};
    jobs().front().work().enter({.kind = Verdict::Kind::kAccept, .chunk = {.indexes = indexes, .rarity = 2}},
                                indexes);
  }

  void begin() {
    start("a,rate=2e7");
    add(kTwoFactors);
    step();
    mark_done_unsent();
  }
};

TEST_F(Host, OneIndexThatNoDeviceAnsweredForIsSweptBeforeTheResult) {
  begin();
  expect_right(finish());
  EXPECT_THAT(logged(), HasSubstr("no device has answered"));
  EXPECT_EQ(told<event::Fault>().size(), 1);
  EXPECT_NEAR(credited_ghz_days() / ghz_days(kTwoFactors), 1, 1e-9);
}

TEST_F(Host, NoCheckpointKeepsSuchAnIndex) {
  begin();
  work_until([&] { return !told<event::Swept>().empty(); });
  scheduler->jobs().save_all();
  EXPECT_EQ(source.saved.stage, kTwoFactors);
  EXPECT_FALSE(source.saved.done.contains({8'000'000, 8'000'001}));
}

TEST_F(Host, TheSameIndexASecondTimeIsAnError) {
  begin();
  jobs().front().work().store();
  mark_done_unsent();
  EXPECT_THAT([&] { finish(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("failed the audit twice")));
  EXPECT_TRUE(source.finished.empty());
  scheduler->jobs().save_all();
  EXPECT_FALSE(source.saved.done.contains({8'000'000, 8'000'001}));
}

TEST_F(Host, AStageWhoseRecordFailsIsRedoneAndCreditedOnce) {
  start("a,rate=2e7");
  add(kTwoFactors);
  step();
  answer_without_samples();
  expect_right(finish());
  EXPECT_THAT(logged(), HasSubstr("its record does not verify"));
  EXPECT_EQ(told<event::Fault>().size(), 1);
  EXPECT_NEAR(credited_ghz_days() / ghz_days(kTwoFactors), 1, 1e-9);
}

TEST_F(Host, ASecondFailureOfTheRecordIsAnErrorAndKeepsOnlyTheFactors) {
  start("a,rate=2e7");
  add(kTwoFactors);
  step();
  answer_without_samples();
  work_until([&] { return !told<event::Fault>().empty(); });
  answer_without_samples();
  EXPECT_THAT([&] { finish(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("failed the audit twice")));
  EXPECT_TRUE(source.finished.empty());
  scheduler->jobs().save_all();
  EXPECT_EQ(source.saved.done.size(), 0);
  EXPECT_EQ(source.saved.factors, kItsFactors);
}

}  // namespace
}  // namespace mfaktd::test
