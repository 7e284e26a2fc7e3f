#include "files/checkpoint.h"

#include <fmt/format.h>

#include "files/fixture.h"
#include "files/text.h"
#include "os/checksum.h"

namespace mfaktd::test {
namespace {

Progress example() {
  Progress progress = searched(kTwoFactors, {kFirstFactor, kSecondFactor}, 100);
  progress.imported.add({0, 1000});
  progress.done.add({progress.done.size() + 5, progress.done.size() + 50});
  progress.kernels = {"scalar", "avx2"};
  progress.audit = "any text: 1,2";
  return progress;
}

Progress by_forms(Progress progress) {
  progress.stage.hi = 75;
  progress.space = SpaceKind::kForms;
  progress.done.add({0, space_of(progress)->size() / 2});
  return progress;
}

std::string first_line(const Progress& progress) {
  const std::string text = format_checkpoint(progress);
  return text.substr(0, text.find('\n'));
}

std::string peer(const std::string& line) { return line + " " + checksum(line); }

std::string refusal(const std::string& text) {
  return message_of<Refusal>([&] { parse_checkpoint(text); });
}

TEST(Checkpoint, KeepsAllOfTheProgress) {
  for (const Progress& progress :
       {example(), by_forms(example()), Progress{kTwoFactors}, searched({{3}, 1, 96}),
        searched({{1277}, 95, 96}, {}, 7), searched({{29, NumberKind::kWagstaff}, 1, 9}, {59})}) {
    EXPECT_EQ(parse_checkpoint(format_checkpoint(progress)), progress);
  }
}

TEST(Checkpoint, Version1IsStillRead) {
  EXPECT_EQ(inspect_checkpoint(source_folder() / "tests/files/stored/version-1.ckp"), example());
}

TEST(Checkpoint, ALaterVersionIsNotGuessedAt) {
  const std::string text = "mfaktd checkpoint 3\nstage M127 1 9\n";
  EXPECT_THAT(refusal(text + "checksum " + checksum(text) + "\n"), HasSubstr("later version"));
}

TEST(Checkpoint, NoCutAndNoFlipIsUsed) {
  const std::string text = format_checkpoint(example());
  for (std::size_t at = 0; at < text.size(); ++at) {
    EXPECT_THROW(parse_checkpoint(text.substr(0, at)), Refusal) << at;
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = text;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << bit));
      EXPECT_THROW(parse_checkpoint(flipped), Refusal) << at << " " << bit;
    }
  }
}

// mfloop takes the fifth and the seventh word unchecked.
TEST(Checkpoint, TheFirstLineAlwaysHasItsWordsButClaimsNothingUntilClass0IsDone) {
  Progress progress = searched(kTwoFactors, {}, 50);
  progress.done.remove({7, 8});
  EXPECT_THAT(first_line(progress),
              testing::MatchesRegex("50611609 68 69 4620 mfakto compat-mfaktd-.+: -1 0 0 1500 ........"));
  EXPECT_THAT(refusal(first_line(progress)), HasSubstr("checksum is wrong"));
  EXPECT_THAT(first_line(searched(kTwoFactors, {}, 1)), HasSubstr(": 0 0 0 1500 "));
  const std::string wagstaff = first_line(searched({{29, NumberKind::kWagstaff}, 1, 40}));
  EXPECT_THAT(wagstaff, testing::StartsWith("W29 1 40 4620 mfakto "));
  EXPECT_THAT(refusal(wagstaff), HasSubstr("checksum is wrong"));
}

TEST(Checkpoint, MfaktoIsToldOnlyOfClassesAndFactorsBeforeTheFirstGap) {
  const Classes classes(kTwoFactors);
  const auto class_of = [](u128 q) {
    return static_cast<u32>(q / (u128{2} * kTwoFactors.number.exponent) % kClassModulus);
  };
  const auto [early, late] =
      std::minmax({kFirstFactor, kSecondFactor}, [&](u128 a, u128 b) { return class_of(a) < class_of(b); });
  const std::vector<Classes::Section> sections = classes.sections();
  const auto gap = std::ranges::find(sections, class_of(late), &Classes::Section::label);
  Progress progress = searched(kTwoFactors, {early, late});
  progress.done.remove({gap->indexes.end - 1, gap->indexes.end});
  EXPECT_THAT(first_line(progress), HasSubstr(fmt::format(": {} 1 \"{}\" 1500 ", gap[-1].label, early)));
}

// AutoPrimeNet takes the class from the line. A peer would skip those classes, if the checksum were right.
TEST(Checkpoint, OneOfTheFormsShowsProgressButNoPeerCanResumeFromIt) {
  const std::string line = first_line(by_forms(searched(kTwoFactors, {}, 1)));
  EXPECT_THAT(line,
              testing::MatchesRegex("50611609 68 75 4620 mfakto compat-mfaktd-.+: 23.. 0 0 1500 ........"));
  EXPECT_THAT(refusal(line), HasSubstr("checksum is wrong"));
}

TEST(Checkpoint, ASpaceThatTheStageLacksIsRefused) {
  EXPECT_THAT(refusal(format_checkpoint({.stage = {{50611609}, 50, 51}, .space = SpaceKind::kForms})),
              HasSubstr("search space"));
}

TEST(Checkpoint, APeersFactorsAreRechecked) {
  // 233 * 1103 is composite, and 233 is below the range.
  const Progress progress = parse_checkpoint(peer("M29 8 20 4620 0.24: 4619 3 256999,233,1103 5"));
  EXPECT_THAT(progress.factors, ElementsAre(1103));
  EXPECT_EQ(progress.imported, progress.done);
  EXPECT_THAT(refusal(peer("M29 8 20 4620 0.24: 4619 1 1105 5")), HasSubstr("does not divide M29"));
  EXPECT_THAT(refusal(peer("M29 8 20 4620 0.24: 4619 2 1103 5")), HasSubstr("counts 2 factors but lists 1"));
  EXPECT_THAT(refusal(peer("29 8 20 4620 mfakto 0.15: 4619 1")), HasSubstr("counts 1 factors but lists 0"));
  EXPECT_THAT(refusal(peer("M29 8 20 420 0.24: 420 0 0 5")), HasSubstr("not a number below 420"));
}

TEST(Checkpoint, EachOf420ClassesIsElevenOfOurs) {
  const Progress progress = parse_checkpoint(peer("M50611609 68 69 420 0.24: 172 0 0 5"));
  const Classes classes(kTwoFactors);
  for (const auto& each : classes.sections())
    EXPECT_EQ(progress.done.contains(each.indexes), each.label % 420 <= 172);
}

class Checkpoints : public InFolder {
 protected:
  Checkpoints() { box.write("worktodo.txt", "Factor=50611609,68,71\n"); }

  Assignment resume() const { return value_of(OpenQueue(settings).take()); }
};

TEST_F(Checkpoints, ADamagedOneGivesWayToItsBackupThenToARestart) {
  write_checkpoint("M50611609.ckp", searched(kTwoFactors, {}, 10));
  write_checkpoint("M50611609.ckp", searched(kTwoFactors, {}, 20));
  EXPECT_EQ(resume().progress, searched(kTwoFactors, {}, 20));
  box.append("M50611609.ckp", "x");
  EXPECT_THAT(warnings_of([&] { EXPECT_EQ(resume().progress, searched(kTwoFactors, {}, 10)); }),
              HasSubstr("M50611609.ckp: its checksum is wrong"));
  box.write("M50611609.ckp.bu", "");
  EXPECT_EQ(resume().progress, fresh_progress(kTwoFactors, true));
}

TEST_F(Checkpoints, ANewStageTakesTheFormsIfAllowedAndABegunOneKeepsItsSpace) {
  EXPECT_EQ(resume().progress.space, SpaceKind::kForms);
  for (const Settings& other : {Settings{.sieve_on_gpu = false}, Settings{.all_candidates = true}}) {
    EXPECT_EQ(value_of(OpenQueue(other).take()).progress.space, SpaceKind::kClasses);
  }
  write_checkpoint("M50611609.ckp", searched(kTwoFactors, {}, 10));
  EXPECT_EQ(resume().progress.space, SpaceKind::kClasses);
}

// Version 1.1.0 began this stage by "forms", which leave its lower levels to the classes.
TEST_F(Checkpoints, ABegunStageKeepsItsRuleForTheForms) {
  const Stage stage{{50611609}, 66, 69};
  box.write("worktodo.txt", "Factor=N/A,50611609,66,69\n");
  settings.stages = false;
  EXPECT_EQ(resume().progress.space, SpaceKind::kOrbits);
  for (const SpaceKind space : {SpaceKind::kForms, SpaceKind::kSmallForms, SpaceKind::kOrbits}) {
    write_checkpoint("M50611609.ckp", {.stage = stage, .milliseconds = 5, .space = space});
    EXPECT_EQ(resume().progress, (Progress{.stage = stage, .milliseconds = 5, .space = space}));
  }
}

TEST_F(Checkpoints, OneFromAnotherSplitIsResumed) {
  const Progress whole = searched({{50611609}, 68, 71}, {}, 10);
  write_checkpoint("M50611609.ckp", whole);
  EXPECT_EQ(resume().progress, whole);
  write_checkpoint("M50611609.ckp", searched(kTwoFactors, {}, 10));
  settings.stages = false;
  EXPECT_EQ(resume().progress, searched(kTwoFactors, {}, 10));
}

TEST_F(Checkpoints, OneOfAnotherStageOutlivesThisStage) {
  const Progress later = searched({{50611609}, 69, 70}, {}, 10);
  write_checkpoint("M50611609.ckp", later);
  {
    OpenQueue queue(settings);
    EXPECT_EQ(value_of(queue.take()).progress, fresh_progress(kTwoFactors, true));
    for (const std::size_t classes : {1, 2, 3}) queue.save(searched(kTwoFactors, {}, classes));
    queue.finish(searched(kTwoFactors));
    queue.flush();
  }
  EXPECT_EQ(resume().progress, later);
  work_through();
  EXPECT_THAT(box.names(), ElementsAre("audit", "results.json.txt", "results.txt", "worktodo.txt"));
}

TEST_F(Checkpoints, AStageTakenAheadDoesNotDisplaceTheCurrentOne) {
  const Progress later = searched({{50611609}, 69, 70}, {}, 10);
  {
    OpenQueue queue(settings);
    queue.take();
    queue.take();
    queue.save(searched(kTwoFactors, {}, 900));
    queue.save(later);
    EXPECT_EQ(inspect_checkpoint("M50611609.ckp"), searched(kTwoFactors, {}, 900));
    queue.finish(searched(kTwoFactors));
  }
  EXPECT_EQ(resume().progress, later);
}

TEST_F(Checkpoints, AnImportedOneGoesOnceOursIsSafe) {
  box.write("M50611609_68-69_420.ckp", peer("M50611609 68 69 420 0.24: 172 0 0 5"));
  OpenQueue queue(settings);
  const Assignment job = value_of(queue.take());
  EXPECT_TRUE(job.progress.imported.size() > 0);
  EXPECT_TRUE(box.has("M50611609_68-69_420.ckp"));
  queue.save(job.progress);
  EXPECT_FALSE(box.has("M50611609_68-69_420.ckp"));
  EXPECT_EQ(inspect_checkpoint("M50611609.ckp"), job.progress);
}

TEST_F(Checkpoints, AFactorIsKeptEvenWithoutThem) {
  settings.checkpoints = 0;
  {
    OpenQueue queue(settings);
    queue.take();
    queue.save(searched(kTwoFactors, {kFirstFactor}, 10));
    queue.flush();
    EXPECT_THAT(box.lines("results.txt"),
                ElementsAre(HasSubstr("has a factor: 355306953811372315433 [TF:68:69:")));
    EXPECT_FALSE(box.has("M50611609.ckp"));
  }
  OpenQueue queue(settings);
  EXPECT_THAT(value_of(queue.take()).progress.factors, ElementsAre(kFirstFactor));
  queue.finish(searched(kTwoFactors, {kFirstFactor, kSecondFactor}));
  queue.flush();
  EXPECT_THAT(box.lines("results.txt"),
              ElementsAre(HasSubstr("355306953811372315433"), HasSubstr("461777988770746474633"),
                          HasSubstr("found 2 factors")));
  EXPECT_FALSE(box.has("worktodo.txt.journal"));
}

}  // namespace
}  // namespace mfaktd::test
