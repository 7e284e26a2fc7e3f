// Tests that every engine must pass:
//   INSTANTIATE_TEST_SUITE_P(Cpu, EngineConformance, testing::Values(Subject{"three_threads", open}));
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>

#include "conformance/reference.h"

namespace mfaktd::conformance {

struct Subject {
  std::string name;
  // Called when the subject changes, not for each test. Null skips the tests.
  std::function<std::unique_ptr<Engine>()> open;
  // The engine's longest unit of work (tile, segment, launch) has at most 2^boundary_bits candidates. Factors
  // are placed on both sides of each power of two up to that. At most 26.
  int boundary_bits = 21;
  bool huge_run = false;  // whether it is quick enough to search 2^32 candidates
  double job_size = 0;    // for every batch

  friend std::ostream& operator<<(std::ostream& out, const Subject& subject) { return out << subject.name; }
};

class EngineConformance : public testing::TestWithParam<Subject> {
 protected:
  void SetUp() override;
  static void TearDownTestSuite();

  static Engine& engine();
  // Fills in the job size, and the kernel if none is named.
  static Batch complete(Batch batch);
  // Runs the batch, and compares everything with the reference.
  static Findings check(Batch batch, bool residues = true);
  // Searches the stage a bit level at a time, and returns its prime factors in order, repeats included.
  static std::vector<u128> factors_of(const Stage& stage);

  Random random{1};
};

// The forms' part, for a subject that sieves them in a way of its own.
class FormConformance : public EngineConformance {};

// On random batches of each size of factor, the two find the same survivors and the same factors.
void expect_engines_agree(Engine& one, Engine& other);

}  // namespace mfaktd::conformance
