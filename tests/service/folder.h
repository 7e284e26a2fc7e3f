// A working folder, with the jobs and the questions that these tests share.
#pragma once

#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "support/sandbox.h"

namespace mfaktd::test {

using Json = nlohmann::json;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// 2^67 - 1 = 193707721 * 761838257287, and 2^29 - 1 = 233 * 1103 * 2089.
inline const std::string kQuickJob = "Factor=N/A,67,1,30\n";
inline const std::string kQuickResult = "67 1-30 193707721";
// One class of this takes hours on any processor.
inline const std::string kEndlessJob = "Factor=N/A,100003,80,81\n";

class Folder : public testing::Test, public Sandbox {
 public:
  static Strings on_cpu(Strings arguments = {}) {
    arguments.insert(arguments.end(), {"-d", "c", "--threads", "1"});
    return arguments;
  }

  // Each as "p lo-hi", then "*" if it is partial, then its factors.
  [[nodiscard]] Strings results(const std::string& file = "results.json.txt") const {
    Strings summaries;
    for (const std::string& line : lines(file)) {
      const Json result = Json::parse(line);
      std::string summary =
          result["exponent"].dump() + " " + result["bitlo"].dump() + "-" + result["bithi"].dump();
      if (result["rangecomplete"] != true) summary += "*";
      for (const Json& factor : result.value("factors", Json::array()))
        summary += " " + factor.get<std::string>();
      summaries.push_back(summary);
    }
    return summaries;
  }

  bool await_results(std::size_t count) {
    return eventually([&] { return lines("results.json.txt").size() >= count; });
  }

  Json status() { return Json::parse(run({"--status", "--json"}).out); }

  // The first instance's status, once this field of it has this value.
  Json await_status(const std::string& field, const Json& value) {
    const Json::json_pointer pointer("/instances/0" + field);
    Json seen;
    EXPECT_TRUE(eventually([&] {
      seen = status();
      if (seen.contains(pointer) && seen[pointer] == value) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      return false;
    })) << field
        << " never became " << value << " in " << seen;
    return seen["instances"][0];
  }
};

}  // namespace mfaktd::test
