#include "files/results.h"

#include <nlohmann/json.hpp>

#include "files/fixture.h"
#include "files/text.h"
#include "os/checksum.h"

namespace mfaktd::test {
namespace {

Result example_result() {
  Result result = make_result(searched(kTwoFactors, {kSecondFactor, kFirstFactor}), true, 1'000'000'000);
  result.version = "1.0.0";
  result.system = "Linux";
  result.architecture = "x86_64";
  return result;
}

TEST(Results, JsonHasTheFieldsAndChecksumOfMfakto) {
  const std::string sum = checksum(
      "50611609;TF;355306953811372315433,461777988770746474633;;68;69;1;;;mfaktd;1.0.0;scalar;;Linux;x86_64;"
      "2001-09-09 01:46:40");
  EXPECT_EQ(
      format_json(example_result()),
      R"({"exponent":50611609, "worktype":"TF", "status":"F", "bitlo":68, "bithi":69, "rangecomplete":true, )"
      R"("factors":["355306953811372315433","461777988770746474633"], )"
      R"("program":{"name":"mfaktd", "version":"1.0.0", "kernel":"scalar"}, "timestamp":"2001-09-09 01:46:40", )"
      R"("os":{"os": "Linux", "architecture": "x86_64"}, "checksum":{"version":1, "checksum":")" +
          sum + R"("}, "format":"mfakto"})");
  EXPECT_EQ(checksum("123456789"), "CBF43926");
  EXPECT_EQ(format_time_stamp(1'000'000'000), "[Sun Sep  9 01:46:40 2001]");
}

TEST(Results, AnyNameAndAOneDigitLevelGiveValidJson) {
  Result result = make_result(searched({{29}, 1, 8}, {233}), true, 0);
  result.user = "a\"b\\c{}%s\t\xC3\xA9";
  EXPECT_EQ(parse_json(format_json(result)), result);
  EXPECT_THAT(format_json(result),
              HasSubstr(checksum("29;TF;233;;1;8;1;;;mfaktd;" + result.version + ";scalar;;" +
                                 os::kSystemName + ";" + result.architecture + ";1970-01-01 00:00:00")));
  result.user = "caf\xE9";
  EXPECT_EQ(value_of(parse_json(format_json(result))).user, "caf\xEF\xBF\xBD");
}

TEST(Results, EveryByteIsQuotedAsTheJsonLibraryWould) {
  for (int byte = 0; byte < 256; ++byte) {
    const std::string text = std::string("\"a\\") + static_cast<char>(byte) + "\n";
    EXPECT_EQ(quote(text),
              nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
  }
  EXPECT_EQ(quote(""), R"("")");
}

TEST(Results, AChangedResultIsNotRead) {
  std::string line = format_json(example_result());
  line.replace(line.find("\"bitlo\":68"), 10, "\"bitlo\":67");
  EXPECT_EQ(parse_json(line), std::nullopt);
}

TEST(Results, WagstaffLinesCannotBeTakenForMersenneOnes) {
  const Result result = make_result(searched({{29, NumberKind::kWagstaff}, 1, 8}, {59}), true, 0);
  EXPECT_THAT(format_json(result),
              AllOf(Not(HasSubstr("\"mfakto\"")), Not(HasSubstr("\"TF\"")), HasSubstr("(2^29+1)/3")));
  EXPECT_THAT(format_factor_line(result, 59), testing::StartsWith("W29 has a factor: 59 "));
  EXPECT_THAT(format_summary_line(result), testing::StartsWith("found 1 factor for W29 "));
  EXPECT_EQ(parse_json(format_json(result)), result);
}

TEST_F(WithSamples, ResultsAreWrittenAsMfaktoWritesThem) {
  copy_in(samples / "results/results.json.txt");
  copy_in(samples / "results/results.txt");
  ASSERT_EQ(box.lines("results.json.txt").size(), 3);
  for (const std::string& line : box.lines("results.json.txt")) {
    const Result result = value_of(parse_json(line));
    EXPECT_EQ(format_json(result), line.substr(0, line.size() - 1) + R"(, "format":"mfakto"})");
    EXPECT_THAT(box.lines("results.txt"), testing::Contains(format_summary_line(result)));
    for (const u128 q : result.factors)
      EXPECT_THAT(box.lines("results.txt"), testing::Contains(format_factor_line(result, q)));
  }
}

TEST_F(InFolder, AnAdditionCutAtAnyByteIsCompleted) {
  const std::string lines = "stamp\nfirst\nstamp\nsecond\n";
  for (std::size_t cut = 0; cut <= native_lines(lines).size(); ++cut) {
    box.write("r", "first\n" + native_lines(lines).substr(0, cut));
    append_once("r", {lines, 6});
    EXPECT_EQ(box.read("r"), "first\n" + native_lines(lines)) << cut;
  }
}

TEST_F(InFolder, AnAdditionCopesWithWhatOthersDidToTheFile) {
  box.write("r", "old\nfirst\nforeign\n");
  append_once("r", {"first\nsecond\n", 4});
  EXPECT_EQ(box.read("r"), "old\nfirst\nforeign\n" + native_lines("second\n"));
  box.write("r", "no line end");
  append_once("r", {"first\n", 11});
  append_once("r", {"first\n", 11});
  EXPECT_EQ(box.read("r"), native_lines("no line end\nfirst\n"));
  box.write("r", "first\n");
  append_once("r", {"first\nsecond\n", 1000});
  EXPECT_EQ(box.read("r"), "first\n" + native_lines("second\n"));
}

TEST_F(InFolder, AResultIsNotRepeatedWithANewId) {
  Result result = example_result();
  append_once("r", {format_json(result) + "\n"});
  result.assignment_id = kId;
  append_once("r", {format_json(result) + "\n"});
  EXPECT_EQ(box.lines("r").size(), 1);
}

}  // namespace
}  // namespace mfaktd::test
