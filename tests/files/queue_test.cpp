#include <fmt/format.h>

#include <fstream>

#include "files/fixture.h"
#include "files/results.h"
#include "os/platform.h"
#include "os/rewrite.h"

namespace mfaktd::test {
namespace {

using namespace std::string_literals;

constexpr Stage kA{{127}, 10, 20};
constexpr Stage kB{{131}, 10, 20};
constexpr Stage kSecondStage{{50611609}, 69, 70};

class Queue : public InFolder {
 protected:
  [[nodiscard]] std::vector<Result> results() const {
    std::vector<Result> all;
    for (const std::string& line : box.lines("results.json.txt")) all.push_back(value_of(parse_json(line)));
    return all;
  }

  static Stage next(OpenQueue& queue) { return value_of(queue.take()).progress.stage; }
};

TEST_F(Queue, NoWorkFileIsNoWork) {
  EXPECT_THAT(work_through(), IsEmpty());
  EXPECT_THAT(box.names(), IsEmpty());
}

TEST_F(Queue, EachStageGetsAResultAndMovesItsLineOn) {
  box.write("worktodo.txt", fmt::format("Factor={},50611609,68,70 // note\n", kId));
  OpenQueue queue(settings);
  queue.finish(searched(next(queue)));
  queue.sync();
  EXPECT_EQ(box.read("worktodo.txt"), fmt::format("Factor={},50611609,69,70 // note\n", kId));
  EXPECT_DOUBLE_EQ(queue.source.backlog().ghz_days, ghz_days(kSecondStage));
  EXPECT_THAT(work_through(queue), ElementsAre(kSecondStage));
  EXPECT_EQ(box.read("worktodo.txt"), "");
  ASSERT_EQ(results().size(), 2);
  EXPECT_EQ(results()[1].assignment_id, kId);
  EXPECT_THAT(box.lines("results.txt"),
              ElementsAre(HasSubstr("no factor for M50611609 from 2^68 to 2^69 [mfaktd "),
                          HasSubstr("2^69 to 2^70")));
}

TEST_F(Queue, WithoutStagesALineIsOneResult) {
  box.write("worktodo.txt", "Factor=50611609,68,70\n");
  settings.stages = false;
  settings.legacy_results_txt = false;
  EXPECT_THAT(work_through(), ElementsAre(Stage{{50611609}, 68, 70}));
  EXPECT_THAT(box.names(), ElementsAre("audit", "results.json.txt", "worktodo.txt"));
}

TEST_F(Queue, TimeStampsFollowTheSettings) {
  box.write("worktodo.txt", "Factor=127,10,20\nFactor=131,10,20\n");
  settings.time_stamp_in_results = true;
  settings.results_file_timestamp_interval = std::chrono::hours(24);
  work_through();
  box.write("worktodo.txt", "Factor=137,10,20\n");
  settings.timestamp_on_same_line = true;
  work_through();
  using testing::MatchesRegex;
  const std::string stamp = R"(\[... ... .. ..:..:.. ....\])";
  EXPECT_THAT(box.lines("results.txt"), ElementsAre(MatchesRegex(stamp), MatchesRegex("no .*"),
                                                    MatchesRegex("no .*"), MatchesRegex(stamp + " no .*")));
}

TEST_F(Queue, LooksAheadAndWorksNoDuplicate) {
  box.write("worktodo.txt",
            "Factor=50611609,68,70\nFactor=127,10,20\nFactor=50611609,69,70\nFactor=N/A,127,10,20\n");
  OpenQueue queue(settings);
  const std::vector stages{next(queue), next(queue), next(queue)};
  EXPECT_THAT(stages, ElementsAre(kTwoFactors, kSecondStage, kA));
  EXPECT_FALSE(queue.take());
  queue.release(kA);
  EXPECT_EQ(next(queue), kA);
  for (const Stage& stage : stages) {
    EXPECT_TRUE(queue.is_wanted(stage));
    queue.finish(searched(stage));
  }
  EXPECT_THAT(work_through(queue), IsEmpty());
  EXPECT_EQ(box.read("worktodo.txt"), "");
}

TEST_F(Queue, AFactorDropsTheLineUnlessToldOtherwise) {
  for (const auto stop : {StopAfterFactor::kNever, StopAfterFactor::kAfterStage}) {
    box.write("worktodo.txt", "Factor=50611609,68,70\n");
    settings.stop_after_factor = stop;
    OpenQueue queue(settings);
    queue.take();
    queue.take();
    queue.finish(searched(kTwoFactors, {kFirstFactor}));
    EXPECT_EQ(queue.is_wanted(kSecondStage), stop == StopAfterFactor::kNever);
    queue.flush();
    EXPECT_EQ(box.read("worktodo.txt"), stop == StopAfterFactor::kNever ? "Factor=50611609,69,70\n" : "");
  }
}

TEST_F(Queue, APartialResultSaysSo) {
  box.write("worktodo.txt", "Factor=50611609,68,70\n");
  settings.stop_after_factor = StopAfterFactor::kAfterClass;
  OpenQueue queue(settings);
  queue.finish(searched(next(queue), {kFirstFactor}, 900));
  queue.flush();
  EXPECT_FALSE(results().at(0).complete);
  EXPECT_THAT(box.lines("results.txt"),
              ElementsAre(HasSubstr("[TF:68:69*:"), HasSubstr("(partially tested)")));
  EXPECT_EQ(box.read("worktodo.txt"), "");
}

TEST_F(Queue, NeitherUnfinishedWorkNorAFalseFactorBecomesAResult) {
  box.write("worktodo.txt", "Factor=50611609,68,69\n");
  OpenQueue queue(settings);
  queue.take();
  EXPECT_THROW(queue.finish(searched(kTwoFactors, {}, 959)), std::logic_error);
  EXPECT_THROW(queue.finish(searched(kTwoFactors, {kFirstFactor + 2})), std::logic_error);
  queue.flush();
  EXPECT_FALSE(box.has("results.json.txt"));
}

TEST_F(Queue, EditsDuringAJobAreKeptAndTheResultHasTheCurrentId) {
  box.write("worktodo.txt", "Factor=127,10,20\nFactor=131,10,20\n");
  OpenQueue queue(settings);
  EXPECT_EQ(next(queue), kA);
  const u64 revision = queue.source.revision();
  box.write("worktodo.txt",
            fmt::format("# new\nFactor=131,10,20\nFactor={},127,10,20\nFactor=137,10,20", kId));
  queue.finish(searched(kA));  // before the edit is noticed
  queue.flush();
  EXPECT_GT(queue.source.revision(), revision);
  EXPECT_EQ(results().at(0).assignment_id, kId);
  EXPECT_EQ(box.read("worktodo.txt"), "# new\nFactor=131,10,20\nFactor=137,10,20");
}

TEST_F(Queue, ADeletedLineIsNoLongerWantedButKeepsItsId) {
  box.write("worktodo.txt", fmt::format("Factor={},127,10,20\n", kId));
  OpenQueue queue(settings);
  queue.take();
  box.write("worktodo.txt", "Factor=131,10,20\n");
  queue.sync();
  EXPECT_FALSE(queue.is_wanted(kA));
  queue.finish(searched(kA));
  queue.flush();
  EXPECT_EQ(results().at(0).assignment_id, kId);
  EXPECT_EQ(box.read("worktodo.txt"), "Factor=131,10,20\n");
}

TEST_F(Queue, ABadLineStaysAndIsReportedOnce) {
  box.write("worktodo.txt", "Factor=127,10,20\nFactor=129,10,20\nFactor=131,10,20\n");
  EXPECT_THAT(warnings_of([&] { EXPECT_THAT(work_through(), ElementsAre(kA, kB)); }),
              IsOneLineWith("worktodo.txt line 2: exponent 129 is not an odd prime"));
  EXPECT_EQ(box.read("worktodo.txt"), "Factor=129,10,20\n");
}

TEST_F(Queue, AddFilesAreMergedAfterAnOpenLastLine) {
  box.write("worktodo.txt", "Test=127");
  box.write("worktodo.add", "Factor=127,10,20");
  box.write("worktodo.add.txt", "PRP=1,2,127,-1\nFactor=131,10,20\n");
  EXPECT_THAT(work_through(), ElementsAre(kA, kB));
  EXPECT_EQ(box.read("worktodo.txt"), native_lines("Test=127\n") + "PRP=1,2,127,-1\n");
  EXPECT_THAT(box.names(), ElementsAre("audit", "results.json.txt", "results.txt", "worktodo.txt"));
}

TEST_F(Queue, AnInterruptedMergeIsNotFooledByACommentOrALongerLine) {
  box.write("worktodo.txt", "#Factor=127,10,20\nFactor=127,10,200\n");
  box.write("worktodo.txt.merging", "Factor=127,10,20\n");
  warnings_of([&] { EXPECT_THAT(work_through(), ElementsAre(kA)); });
}

TEST_F(Queue, AFileThatIsEmptyWhileItIsSavedDoesNotRepeatAStage) {
  box.write("worktodo.txt", "Factor=127,10,20\n");
  OpenQueue queue(settings);
  queue.finish(searched(next(queue)));
  std::ofstream writer("worktodo.txt");
  if (writers_of("worktodo.txt") != Writers::kSome) GTEST_SKIP() << "this file system has no leases";
  EXPECT_FALSE(queue.flush());
  writer << "Factor=127,10,20\n";
  writer.close();
  EXPECT_THAT(work_through(queue), IsEmpty());
  EXPECT_EQ(results().size(), 1);
}

// A folder in the place of the draft of the rewrite's record, which stops root too.
Path block_rewriting() {
  Path draft = draft_of(rewrite_record_of("worktodo.txt"));
  std::filesystem::create_directories(draft / "in the way");
  return draft;
}

TEST_F(Queue, AResultsFileMovedBeforeDeliveryGetsTheResultOnce) {
  box.write("worktodo.txt", "Factor=127,10,20\n");
  box.write("results.json.txt", "an earlier result\n");
  OpenQueue queue(settings);
  queue.finish(searched(next(queue)));
  std::filesystem::remove("results.json.txt");
  const Path obstacle = block_rewriting();
  EXPECT_THROW(queue.flush(), FileError);
  std::filesystem::remove_all(obstacle);
  EXPECT_TRUE(queue.flush());
  EXPECT_EQ(std::ranges::count(box.read("results.json.txt"), '\n'), 1);
}

// As on a disk with room for a result, but not for a copy of the work file.
TEST_F(Queue, OneMovedAfterDeliveryDoesNotGetItAgainInThisRunOrTheNext) {
  box.write("worktodo.txt", "Factor=50611609,68,69\n");
  const auto take_results = [&] {
    const std::size_t count = box.lines("results.json.txt").size() + box.lines("results.txt").size();
    for (const char* name : {"results.json.txt", "results.txt"}) std::filesystem::remove(name);
    return count;
  };
  Path obstacle;
  {
    OpenQueue queue(settings);
    const Stage stage = next(queue);
    obstacle = block_rewriting();
    queue.finish(searched(stage, {kFirstFactor}));
    EXPECT_THROW(queue.flush(), FileError);
    EXPECT_EQ(take_results(), 3);
    EXPECT_THROW(queue.flush(), FileError);
    EXPECT_EQ(take_results(), 0);
  }
  std::filesystem::remove_all(obstacle);
  EXPECT_THAT(work_through(), IsEmpty());
  EXPECT_EQ(take_results(), 0);
  EXPECT_EQ(box.read("worktodo.txt"), "");
}

TEST_F(Queue, AResultIsFoundWhereverItStandsInALongFile) {
  box.write("worktodo.txt", "Factor=127,10,20\n");
  work_through();
  const std::string line = box.read("results.json.txt");
  std::string text;
  std::size_t count = 0;
  for (; text.size() < (5 << 20); ++count) text += line + std::string(count % 977, '#') + "\n";
  box.write("results.json.txt", text);
  EXPECT_EQ(results_of("results.json.txt", kA.number).size(), count);
  EXPECT_THAT(results_of("results.json.txt", kB.number), IsEmpty());
}

TEST_F(Queue, AFactorWhoseLineWasDeletedBetweenRunsGetsAPartialResult) {
  box.write("worktodo.txt", "Factor=50611609,68,69\n");
  {
    OpenQueue queue(settings);
    queue.save(searched(next(queue), {kFirstFactor, kSecondFactor}, 10));
  }
  box.write("worktodo.txt", "");
  work_through();
  work_through();
  ASSERT_EQ(results().size(), 1);
  EXPECT_FALSE(results()[0].complete);
  EXPECT_EQ(results()[0].factors.size(), 2);
}

TEST_F(Queue, ADuplicateInTheAddFileIsNotWorkedAgain) {
  box.write("worktodo.txt", "Factor=127,10,20\n");
  box.write("worktodo.add", "Factor=127,10,20\n");
  OpenQueue queue(settings);
  queue.finish(searched(next(queue)));
  queue.sync();
  EXPECT_THAT(work_through(queue), IsEmpty());
  EXPECT_EQ(box.read("worktodo.txt"), "");
}

TEST_F(Queue, AnUnreadableAddFileHoldsUpNothing) {
  box.write("worktodo.txt", "Factor=127,10,20\n");
  std::filesystem::create_directory("worktodo.add");
  EXPECT_THAT(warnings_of([&] { EXPECT_THAT(work_through(), ElementsAre(kA)); }),
              HasSubstr("cannot read worktodo.add"));
}

TEST_F(Queue, ARemovedWorkFileWantsNothing) {
  box.write("worktodo.txt", "Factor=127,10,20\n");
  OpenQueue queue(settings);
  queue.take();
  std::filesystem::remove("worktodo.txt");
  EXPECT_TRUE(eventually([&] {
    queue.sync();
    return !queue.is_wanted(kA);
  }));
}

TEST_F(Queue, AnAddFileIsMergedDuringAJobUnlessThatIsOff) {
  box.write("worktodo.add", "Factor=127,10,20\n");
  settings.work_file_add_delay = {};
  OpenQueue queue(settings);
  EXPECT_THAT(work_through(queue), IsEmpty());
  queue.source.change_settings({});
  EXPECT_TRUE(eventually([&] {
    queue.sync();
    return queue.source.backlog().lines == 1;
  }));
}

TEST_F(Queue, AnAddFileThatCannotBeMergedStays) {
  for (const std::string& text : {utf16(u"F") + "x", "F\0a\0"s, std::string(70000, 'x')}) {
    box.write("worktodo.txt", "Factor=127,10,20\n");
    box.write("worktodo.add", text);
    EXPECT_THAT(warnings_of([&] { EXPECT_THAT(work_through(), ElementsAre(kA)); }),
                AllOf(IsOneLineWith("worktodo.add "), HasSubstr("not merged")));
    EXPECT_EQ(box.read("worktodo.add"), text);
  }
}

TEST_F(Queue, Utf16IsReadAndTheWorkFileKeepsItsEncoding) {
  for (const bool big_endian : {false, true}) {
    box.write("worktodo.txt", utf16(u"# Zoë 😀\r\nFactor=127,10,20\r\n", big_endian));
    box.write("worktodo.add", "Factor=131,10,20\r\nTest=127\r\n");
    EXPECT_THAT(work_through(), ElementsAre(kA, kB));
    EXPECT_EQ(box.read("worktodo.txt"), utf16(u"# Zoë 😀\r\nTest=127\r\n", big_endian));
  }
  box.write("worktodo.txt", "Test=127\n");
  box.write("worktodo.add", utf16(u"Factor=131,10,20\r\n# ë\r\n"));
  EXPECT_THAT(work_through(), ElementsAre(kB));
  EXPECT_EQ(box.read("worktodo.txt"), "Test=127\n# ë\r\n");
}

TEST_F(Queue, DamagedUtf16IsRefusedUntouched) {
  for (const std::string& text : {utf16(u"Factor=127,10,20\n") + "\n", utf16(u"Factor=127,10,20\n\xD800")}) {
    box.write("worktodo.txt", text);
    EXPECT_THAT(message_of<Refusal>([&] { work_through(); }), HasSubstr("worktodo.txt begins as UTF-16"));
    EXPECT_EQ(box.read("worktodo.txt"), text);
  }
}

TEST_F(Queue, AMissingWorkFileHasItsNearMissNamed) {
  box.write("worktodo.txt.pid", "");
  box.write("results.txt", "");
  EXPECT_EQ(describe_missing("worktodo.txt"), "worktodo.txt is missing");
  for (const std::string name :
       {"worktodo.txt.txt", "WorkToDo", "worktodo (1).txt", "wroktodo.txt", "work_todo.txt"}) {
    box.write(name, "");
    EXPECT_THAT(describe_missing("worktodo.txt"), HasSubstr("there is a file named \"" + name + "\""));
    std::filesystem::remove(name);
  }
}

TEST_F(Queue, AnUnwritableResultsFileLosesNothing) {
  box.write("worktodo.txt", "Factor=50611609,68,69\n");
  std::filesystem::create_directory("results.json.txt");
  {
    OpenQueue queue(settings);
    queue.finish(searched(next(queue), {kFirstFactor}));
    EXPECT_THAT(message_of<FileError>([&] { queue.flush(); }), HasSubstr("results.json.txt"));
  }
  EXPECT_EQ(box.read("worktodo.txt"), "Factor=50611609,68,69\n");
  EXPECT_EQ(survey_queue(settings, [](auto...) {}).backlog.lines, 0);
  std::filesystem::remove("results.json.txt");
  EXPECT_THAT(work_through(), IsEmpty());
  EXPECT_THAT(results(), ElementsAre(testing::Field(&Result::factors, ElementsAre(kFirstFactor))));
  EXPECT_EQ(box.lines("results.txt").size(), 2);
}

TEST_F(Queue, AJournalOfVersion1IsStillRecovered) {
  box.write("worktodo.txt", "Factor=50611609,68,70\nFactor=127,10,20\n");
  copy_in(source_folder() / "tests/files/stored/version-1.journal", "worktodo.txt.journal");
  EXPECT_THAT(work_through(), ElementsAre(kA));
  EXPECT_THAT(results().at(0).factors, ElementsAre(kFirstFactor));
  EXPECT_EQ(box.lines("results.txt").size(), 3);
}

TEST_F(Queue, AFilePastALimitIsRefusedUntouched) {
  box.write("worktodo.add", "Factor=131,10,20\n");
  box.write("worktodo.txt", "Factor=127,10,20\n" + std::string(70000, 'x'));
  EXPECT_THAT(message_of<Refusal>([&] { work_through(); }), HasSubstr("worktodo.txt line 2 is longer"));
  // A file too large to read, except on Windows, where it would not be sparse.
  std::filesystem::resize_file("worktodo.txt",
                               os::kSystemName == "Windows"s ? kMaxWorkBytes + 1 : u64{1} << 36);
  EXPECT_THAT(message_of<Refusal>([&] { work_through(); }), HasSubstr("larger than the limit of 256 MiB"));
  EXPECT_THAT(box.names(), ElementsAre("worktodo.add", "worktodo.txt"));
}

TEST_F(Queue, ALongQueueIsNotRewrittenForEachJob) {
  // This size is published every ten minutes.
  const std::string filler = "#" + std::string(60000, 'x') + "\n";
  std::string text = "Factor=127,10,20\nFactor=131,10,20\n";
  while (text.size() < (40 << 20)) text += filler;
  box.write("worktodo.txt", text);
  OpenQueue queue(settings);
  for (int i = 0; i < 2; ++i) {
    queue.finish(searched(next(queue)));
    queue.sync();
    EXPECT_EQ(results().size(), 1);
  }
  EXPECT_THAT(work_through(queue), IsEmpty());
  EXPECT_EQ(results().size(), 2);
}

TEST_F(Queue, ASingleRangeResumesAfterItsFinishedStagesAndLeavesTheWorkFileAlone) {
  box.write("worktodo.txt", "Factor=50611609,68,70\n");
  const Stage range{{50611609}, 68, 70};
  {
    OpenQueue queue(settings, range);
    queue.finish(searched(next(queue)));
    queue.flush();
  }
  EXPECT_THAT(results_of(settings.json_results_file, range.number),
              ElementsAre(testing::Field(&Result::stage, kTwoFactors)));
  {
    OpenQueue queue(settings, range);
    EXPECT_THAT(work_through(queue), ElementsAre(kSecondStage));
    EXPECT_THAT(work_through(queue), IsEmpty());
  }
  EXPECT_EQ(box.read("worktodo.txt"), "Factor=50611609,68,70\n");
  EXPECT_THAT(box.names(), ElementsAre("M50611609_68-70.done", "audit", "results.json.txt", "results.txt",
                                       "worktodo.txt"));
  EXPECT_THROW(OpenQueue(settings, Stage{{129}, 1, 2}), Refusal);
}

TEST_F(WithSamples, NoLineIsLostThatMfaktoLoses) {
  copy_in(samples / "worktodo/lossy-before.txt", "worktodo.txt");
  copy_in(samples / "worktodo/worktodo.add");
  Strings expected = box.lines("worktodo.txt");
  expected.erase(expected.begin() + 4, expected.begin() + 6);
  EXPECT_EQ(work_through().size(), 3);
  EXPECT_EQ(box.lines("worktodo.txt"), expected);
}

TEST_F(WithSamples, TheQueueEndsAsMfaktoLeavesIt) {
  copy_in(samples / "worktodo/before.txt", "worktodo.txt");
  copy_in(samples / "worktodo/worktodo.add");
  copy_in(samples / "worktodo/after.txt");
  OpenQueue queue(settings);
  for (int i = 0; i < 5; ++i) queue.finish(searched(value_of(queue.take()).progress.stage));
  queue.flush();
  EXPECT_EQ(box.read("worktodo.txt"), box.read("after.txt"));
}

// The partial result is published before the shorter line has found its factor again.
TEST_F(Queue, AFactorOfTwoResultsGetsOneLineOfItsOwn) {
  settings.stages = false;
  settings.stop_after_factor = StopAfterFactor::kNever;
  for (const bool is_deleted : {false, true}) {
    box.write("results.txt", "");
    box.write("results.json.txt", "");
    box.write("worktodo.txt", "Factor=29,1,40\n");
    {
      OpenQueue queue(settings);
      const Stage stage = next(queue);
      box.write("worktodo.txt", "Factor=29,1,9\n");
      queue.sync();
      queue.source.finish({.progress = {.stage = stage, .factors = {233, 1103}}, .withdrawn = true});
      EXPECT_TRUE(queue.flush());
    }
    if (is_deleted) box.write("worktodo.txt", "");
    work_through();
    EXPECT_THAT(box.lines("results.txt"), testing::Contains(HasSubstr("has a factor: 233")).Times(1));
    EXPECT_EQ(results().size(), is_deleted ? 1 : 2);
    box.write("worktodo.txt", "Factor=127,1,10\n");
    work_through();
    EXPECT_FALSE(box.has("worktodo.txt.journal"));
  }
}

TEST_F(Queue, AFactorLeftToAShorterLineThatIsThenDeletedGetsAPartialResult) {
  box.write("worktodo.txt", "Factor=29,1,20\n");
  OpenQueue queue(settings);
  const Stage stage = next(queue);
  box.write("worktodo.txt", "Factor=29,1,9\n");
  queue.sync();
  queue.source.finish({.progress = {.stage = stage, .factors = {233}}, .withdrawn = true});
  queue.release(stage);
  EXPECT_TRUE(queue.flush());
  EXPECT_THAT(results(), IsEmpty());
  box.write("worktodo.txt", "");
  work_through(queue);
  ASSERT_EQ(results().size(), 1);
  EXPECT_THAT(results()[0].factors, ElementsAre(233));
}

}  // namespace
}  // namespace mfaktd::test
