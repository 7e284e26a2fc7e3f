// This program is its own worker, as mfaktd is, but with fake engines behind the drivers' names.
#include <gtest/gtest.h>

#include "crew/fake_engine.h"
#include "daemon/crew/serve.h"

int main(int argc, char** argv) {
  if (argc > 1 && argv[1] == mfaktd::wire::kWorkerFlag) {
    mfaktd::serve({mfaktd::test::list_fake, [](const mfaktd::wire::Open& request) {
                     return mfaktd::test::open_fake(request.device.driver);
                   }});
    return 1;
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
