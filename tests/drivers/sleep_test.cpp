// Holding off idle sleep, against a fake logind.
#include <fcntl.h>
#include <sys/file.h>

#include <csignal>

#include "drivers/bench.h"

namespace mfaktd::test {
namespace {

class IdleSleep : public Bench {
 protected:
  Running start_endless_job() {
    folder.write("worktodo.txt", "Factor=N/A,100003,80,81\n");
    return folder.start({"-d", "c", "--threads", "1", "--wait", "-v", "2"},
                        {"LD_LIBRARY_PATH=" FAKE_SYSTEMD_FOLDER, "FAKE_LOGIND=" + folder.path().string()});
  }

  bool becomes(const std::string& what, bool inhibited) {
    return eventually([&] {
      const Descriptor lock(open((folder.path() / what).c_str(), O_RDONLY | O_CLOEXEC));
      return (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) == inhibited;
    });
  }
};

TEST_F(IdleSleep, IsHeldOffOnlyDuringWorkAndUnlessTheSavedSettingsSayOtherwise) {
  folder.write("sleep", "");
  Running daemon = start_endless_job();
  EXPECT_TRUE(becomes("sleep", true));
  folder.run({"--pause"});
  EXPECT_TRUE(becomes("sleep", false));
  folder.run({"--resume"});
  EXPECT_TRUE(becomes("sleep", true));
  folder.write("mfakto.ini", "KeepAwake=0\n");
  EXPECT_TRUE(becomes("sleep", false));
  folder.write("mfakto.ini", "\n");
  EXPECT_TRUE(becomes("sleep", true));
  folder.write("worktodo.txt", "");
  EXPECT_TRUE(becomes("sleep", false));
  EXPECT_EQ(daemon.stop(SIGTERM).status, 0);
}

TEST_F(IdleSleep, IsNotHeldOffWhileTheDesktopWouldSuspendForTheLid) {
  folder.write("sleep", "");
  folder.write("BlockInhibited", "handle-power-key:handle-lid-switch");
  folder.write("LidIsPresent", "false");
  folder.write("Docked", "false");
  Running daemon = start_endless_job();
  EXPECT_TRUE(becomes("sleep", true));
  folder.write("LidIsPresent", "true");
  EXPECT_TRUE(becomes("sleep", false));
  EXPECT_TRUE(daemon.await_text("closed laptop"));
  folder.write("Docked", "true");
  EXPECT_TRUE(becomes("sleep", true));
}

TEST_F(IdleSleep, ARemoteSessionTakesTheLockThatItMay) {
  folder.write("idle", "");
  const Running daemon = start_endless_job();
  EXPECT_TRUE(becomes("idle", true));
}

TEST_F(IdleSleep, ALateAnswerIsNoReasonToKeepTheWeakerLock) {
  folder.write("idle", "");
  folder.write("LateAnswer", "sleep");
  Running daemon = start_endless_job();
  EXPECT_TRUE(daemon.await_text("Idle sleep cannot be held off"));
  EXPECT_TRUE(becomes("idle", false));
}

}  // namespace
}  // namespace mfaktd::test
