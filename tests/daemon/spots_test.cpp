// How soon the spots show a small loss.
#include "daemon/fake_engine.h"
#include "daemon/rig.h"

namespace mfaktd::test {
namespace {

using testing::HasSubstr;

constexpr double kH100 = 2.5e11;  // indexes a second
constexpr double kSlowest = 4e6;  // its chunks are the shortest there are
constexpr int kChunksAMinute = 240;
constexpr int kChunksADay = 1440 * kChunksAMinute;

struct Loss {
  const char* name;
  const char* script;
  double rate;
  int chunks_allowed;
  SpaceKind space = SpaceKind::kSmallForms;

  friend std::ostream& operator<<(std::ostream& out, const Loss& loss) { return out << loss.name; }
};

// The chunks are scaled down to a million indexes, and keep as many spots as the ledger gives a device of the
// loss's rate.
int chunks_until_caught(Engine& engine, const Loss& loss, Random& random) {
  constexpr u64 kScaledSize = 1 << 20;
  Assignment assignment{{.stage = {{1500000001}, 75, 76}, .space = loss.space}};
  const auto space = space_of(assignment.progress);
  Events events;
  const double size = loss.rate * Pace::kChunkSeconds;
  const double share =
      Ledger(assignment, *space, events).chunk_for({0, static_cast<u64>(size)}, loss.rate, false).spot_share *
      size / kScaledSize;
  int chunks = 0;
  while (++chunks <= loss.chunks_allowed) {
    const u128 first = random() % (space->size() - kScaledSize);
    for (Work& work : space->work({first, first + kScaledSize}, space->stage())) {
      Batch batch = Band{"first", space->stage()}.batch(std::move(work), 0);
      batch.window = 2;
      place_spots(batch, share, random);
      if (!inspect(batch, engine.run(batch), kEveryResidue).flaw.empty()) return chunks;
    }
  }
  return chunks;
}

class SmallLoss : public testing::TestWithParam<Loss> {};

TEST_P(SmallLoss, IsCaughtInTime) {
  const Loss& loss = GetParam();
  const auto engine = open_fake(std::string("a,spots=lost,") + loss.script);
  Random random(1);
  int all = 0;
  int most = 0;
  for (int trial = 0; trial < trials(); ++trial) {
    const int chunks = chunks_until_caught(*engine, loss, random);
    all += chunks;
    most = std::max(most, chunks);
  }
  fmt::print("{}: caught after {:.1f} chunks on average, and {} at most\n", loss.name,
             static_cast<double>(all) / trials(), most);
  EXPECT_LE(most, loss.chunks_allowed);
}

INSTANTIATE_TEST_SUITE_P(
    , SmallLoss,
    testing::Values(
        Loss{"h100_one_percent", "fault=lose,percent=1", kH100, kChunksAMinute},
        Loss{"h100_one_percent_of_cubic_patches", "fault=lose-patches,percent=1,form=x^2+27y^2", kH100,
             kChunksAMinute},
        Loss{"h100_a_thousandth_of_patches", "fault=lose-patches,percent=0.1", kH100, kChunksAMinute},
        Loss{"h100_one_percent_of_cubic_orbits", "fault=lose-patches,percent=1,form=x^2+27y^2", kH100,
             kChunksAMinute, SpaceKind::kOrbits},
        Loss{"slowest_one_percent_of_orbits", "fault=lose-patches,percent=1", kSlowest, kChunksADay / 10,
             SpaceKind::kOrbits},
        Loss{"slowest_a_thousandth", "fault=lose,percent=0.1", kSlowest, kChunksADay},
        Loss{"slowest_a_thousandth_of_patches", "fault=lose-patches,percent=0.1", kSlowest, kChunksADay}),
    testing::PrintToStringParamName());

TEST(SpotChecks, ASoundEngineRaisesNoAlarm) {
  Random random(1);
  EXPECT_GT(chunks_until_caught(*open_fake("a"), {"none", "", kH100, 10 * trials()}, random), 10 * trials());
}

// The count would take ten times as long to show this loss, if ever.
TEST_F(Rig, TheSpotsOfRealWorkCatchALossOfFourPercentAndAllItsWorkIsVoided) {
  start("a,rate=2e7,fault=lose,percent=4,spots=lost");
  source.queued = {{fresh_progress({{900000011}, 75, 76}, true)}};
  work_until([&] { return device().faults > 0; });
  EXPECT_THAT(logged(), HasSubstr("was not tested"));
  EXPECT_EQ(jobs().front().status(0).share_done, 0);
}

}  // namespace
}  // namespace mfaktd::test
