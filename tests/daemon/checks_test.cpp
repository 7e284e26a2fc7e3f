// Which checks come before a kernel's work.
#include "devices/checks.h"

#include <gtest/gtest.h>

namespace mfaktd::test {
namespace {

// The bit levels and forms in which the checks for a first chunk hold 16 whole patches or more.
using Checked = std::set<std::pair<std::string, Form>>;

// The methods and forms through which a factor is to be found.
Checked methods_checked(Checklist& checklist, const Stage& stage, const std::string& kernel = "any") {
  const std::vector<MethodInfo> methods{{"classes"},
                                        {"small", WorkKind::kPatches, 6000},
                                        {"middling", WorkKind::kPatches, 20'000},
                                        {"large", WorkKind::kPatches},
                                        {"orbits", WorkKind::kOrbits}};
  Random random(1);
  Checked checked;
  for (const Check& each :
       checklist.take_due({.space = space_of(fresh_progress(stage, true))}, {kernel, stage},
                          {kernel, 1, kMaxFactorBits}, methods, random)) {
    if (each.factor != 0 && !each.batch.method.empty())
      checked.emplace(each.batch.method, each.batch.work.form());
  }
  return checked;
}

TEST(Checklist, AKernelFindsFactorsByEachMethodOnceBeforeItWorksByIt) {
  const auto both = [](const std::string& method) {
    return Checked{{method, Form::kOctic}, {method, Form::kCubic}};
  };
  Checklist checklist;
  EXPECT_EQ(methods_checked(checklist, {{3321932899}, 68, 69}), Checked());
  EXPECT_EQ(methods_checked(checklist, {{147232741}, 76, 77}), both("large"));
  Checked three = both("small");
  three.merge(both("middling"));
  three.merge(both("orbits"));
  EXPECT_EQ(methods_checked(checklist, {{900000011}, 75, 78}), three);
  EXPECT_EQ(methods_checked(checklist, {{900000041}, 75, 78}), Checked());
  EXPECT_EQ(methods_checked(checklist, {{900000053}, 75, 76}, "other"), both("orbits"));
}

}  // namespace
}  // namespace mfaktd::test
