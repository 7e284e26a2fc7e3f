// Checkpoints and shards store indexes, so these values must never change. Separate programs computed them
// from the definitions in docs/dev/mathematics.md.
#include <gtest/gtest.h>

#include "search/forms.h"

namespace mfaktd {
namespace {

constexpr Number kMersenne{147232741};
constexpr Number kWagstaffNumber{147232741, NumberKind::kWagstaff};

TEST(Numbering, OfPatchesIsFixed) {
  const struct {
    Patches patches;
    u64 count;
    u32 columns, rows;
    u64 patch;
    Point origin;
  } pins[] = {
      {{kMersenne, Form::kOctic, 77}, 147232742, 662, 332, 123456789, {-389586221491, -48865080141}},
      {{kMersenne, Form::kCubic, 77}, 73616371, 442, 510, 12345678, {-390164263990, -74914163611}},
      {{kWagstaffNumber, Form::kOctic, 77}, 147232742, 662, 332, 1, {-389283367203, -48881270012}},
      {{{549755813927, NumberKind::kWagstaff}, Form::kCubic, 96},
       274877906965,
       86,
       100,
       200000000000,
       {-277750727413096, -54694000088431}},
      // The conic's point (-1, 0): twice in place of a pole, and once at the end.
      {{kMersenne, Form::kOctic, 77}, 147232742, 662, 332, 14513031, {-388988901723, -48734037271}},
      {{kWagstaffNumber, Form::kCubic, 77}, 73616371, 442, 510, 5319847, {-389136134464, -74941465169}},
      {{{549755813927}, Form::kOctic, 96},
       549755813930,
       128,
       64,
       549755813929,
       {-280375465102771, -34634616277401}},
  };
  for (const auto& pin : pins) {
    SCOPED_TRACE(pin.patch);
    EXPECT_EQ(pin.patches.count(), pin.count);
    EXPECT_EQ(pin.patches.columns(), pin.columns);
    EXPECT_EQ(pin.patches.rows(), pin.rows);
    EXPECT_EQ(pin.patches.origins(pin.patch, 1)[0], pin.origin);
  }
}

TEST(Numbering, OfIndexesIsFixed) {
  const auto index = [](const Forms& forms, std::string_view q) {
    return forms.locate(parse_decimal(q).value_or(0));
  };
  const Forms mersenne({kMersenne, 68, 77});
  EXPECT_EQ(mersenne.size(), 106427894338048);
  EXPECT_EQ(index(mersenne, "113336795589150280262233"), 52855726418012);  // octic
  EXPECT_EQ(index(mersenne, "14167099448696936052281"), 67956861718116);   // octic
  EXPECT_EQ(index(mersenne, "3541774862164811117647"), 41256545819847);    // cubic
  EXPECT_EQ(index(mersenne, "56668397794467071299223"), 63575181326787);   // no form
  EXPECT_EQ(index(mersenne, "1770887431259526546247"), 59612290811492);    // below the top six levels

  const Forms wagstaff({kWagstaffNumber, 68, 77});
  EXPECT_EQ(wagstaff.size(), 106427894338051);
  EXPECT_EQ(index(wagstaff, "113336795588968889525321"), 37755430070762);  // octic
  EXPECT_EQ(index(wagstaff, "28334198897374142917267"), 103546421725605);  // cubic
  EXPECT_EQ(index(wagstaff, "7083549724304592669323"), 73626704680973);    // no form

  const Forms small({{900000011}, 68, 76}, SpaceKind::kSmallForms);
  EXPECT_EQ(small.size(), 8688336496490);
  EXPECT_EQ(index(small, "73254664888085182133617"), 7722965655488);  // octic
  EXPECT_EQ(index(small, "2932930614266929291801"), 2383631367642);   // octic, in the least patches
  EXPECT_EQ(index(small, "3437158566405115298167"), 238363126386);    // cubic, likewise
  EXPECT_EQ(index(small, "3541774862264558898599"), 7675281132217);   // no form
  EXPECT_EQ(index(small, "1770887431282579451137"), 8341837361846);   // below the forms' levels
}

// The rows were worked out apart from this code, by the definition in docs/dev/mathematics.md.
TEST(Numbering, OfOrbitsIsFixed) {
  const Forms forms({{1500000001}, 68, 74}, SpaceKind::kOrbits);
  const auto unit = [&](std::string_view q) { return forms.unit_of(parse_decimal(q).value_or(0)); };
  EXPECT_EQ(unit("10226439202801626130657"), 230014126);  // octic
  EXPECT_EQ(unit("3444578221753385479639"), 190883911);   // cubic, in its least orbits
  EXPECT_EQ(unit("998571741749714494057"), 136434722);    // octic, likewise
  // The primes on both sides of the level's limits for octic orbits, and for cubic ones.
  const auto parts = [](u64 p) { return Forms({{p}, 70, 71}, SpaceKind::kOrbits).parts({}).size(); };
  EXPECT_FALSE(Forms::serves({{2863311551}, 70, 71}, SpaceKind::kOrbits));
  EXPECT_EQ(parts(2863311511), 2);
  EXPECT_EQ(parts(1358187923), 2);
  EXPECT_EQ(parts(1358187913), 3);
}

}  // namespace
}  // namespace mfaktd
