// Work that the audit takes back must leave the checkpoint before a crash can make it final.
#include "crew/rig.h"
#include "daemon/service/open_jobs.h"

namespace mfaktd::test {
namespace {

class OneLongJob : public WorkSource {
 public:
  [[nodiscard]] std::string name() const override { return "test"; }
  std::optional<Task> take() override {
    return std::exchange(taken_, true) ? std::nullopt : std::optional(Task{{{{147232741}, 73, 74}}});
  }
  void save(const Progress& progress) override { saved = progress.done.size(); }
  void finish(const Progress& /*progress*/) override { FAIL() << "the job cannot have ended"; }
  [[nodiscard]] Backlog backlog() const override { return {}; }

  u128 saved = 0;

 private:
  bool taken_ = false;
};

using Revocation = Rig;

TEST_F(Revocation, RewritesTheCheckpointAtOnce) {
  start("a,kernel=first,fault=stale,after=30");
  crew.reset();
  OneLongJob source;
  OpenJobs jobs(source, {.devices = "all", .threads = 1});
  jobs.take_more();
  while (logged().find("kernel is retired") == std::string::npos) {
    ASSERT_FALSE(jobs.crew().failure()) << logged();
    jobs.save_all();
    jobs.absorb(jobs.crew().poll(std::chrono::milliseconds(100)));
  }
  ASSERT_TRUE(source.saved > 0) << logged();

  Settings settings;
  settings.checkpoint_delay = std::chrono::hours(1);
  jobs.save_due(settings);
  EXPECT_TRUE(source.saved == 0);
}

}  // namespace
}  // namespace mfaktd::test
