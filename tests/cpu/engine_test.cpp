#include "conformance/conformance.h"
#include "engine/cpu/cpu.h"

namespace mfaktd::conformance {
namespace {

std::unique_ptr<Engine> open_threads(int threads) { return cpu::open_engine({threads, false}); }

INSTANTIATE_TEST_SUITE_P(Cpu, EngineConformance,
                         testing::Values(Subject{.name = "three_threads",
                                                 .open = [] { return open_threads(3); },
                                                 .huge_span = true}),
                         testing::PrintToStringParamName());

TEST(CpuEngine, FindsTheSameWithAnyNumberOfThreads) {
  expect_engines_agree(*open_threads(1), *open_threads(5));
}

}  // namespace
}  // namespace mfaktd::conformance
