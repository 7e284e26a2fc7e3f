#include "files/results.h"

#include <fmt/chrono.h>
#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "files/text.h"
#include "os/checksum.h"
#include "os/log.h"
#include "os/platform.h"

namespace mfaktd {
namespace {

using nlohmann::json;

#if defined(__x86_64__)
constexpr const char* kArchitecture = "x86_64";
#elif defined(__aarch64__)
constexpr const char* kArchitecture = "ARM64";
#else
constexpr const char* kArchitecture = "other";
#endif

constexpr std::string_view kWagstaffWork = "TF-Wagstaff";
constexpr const char* kIdField = R"(, "aid":)";

std::string_view work_type(const Result& result) {
  return result.stage.number.kind == NumberKind::kMersenne ? "TF" : kWagstaffWork;
}

std::string checksum_of(const Result& result, std::string_view details = "") {
  const Stage& stage = result.stage;
  const std::string factors = result.factors.empty() ? "" : fmt::to_string(fmt::join(result.factors, ","));
  return checksum(fmt::format(FMT_COMPILE("{};{};{};;{};{};{};;;{};{};{};{};{};{};{}"), stage.number.exponent,
                              work_type(result), factors, stage.lo, stage.hi, int{result.complete},
                              result.program, result.version, result.kernel, details, result.system,
                              result.architecture, result.timestamp));
}

std::string user_prefix(const Result& result) {
  if (result.user.empty() || result.computer.empty()) return "";
  return fmt::format("UID: {}/{}, ", result.user, result.computer);
}

std::string signature(const Result& result) {
  return fmt::format(FMT_COMPILE("{} {} {}"), result.program, result.version, result.kernel);
}

std::tm utc(std::int64_t unix_seconds) { return fmt::gmtime(static_cast<std::time_t>(unix_seconds)); }

// The line less its assignment id, which may differ between two tries at writing it.
std::string identity(std::string_view line) {
  std::string text(trim(line));
  if (const std::size_t field = text.find(kIdField); field != std::string::npos) {
    text.erase(field, text.find(',', field + 1) - field);
  }
  return text;
}

}  // namespace

// Nearly all strings are lines of plain ASCII, on which the library would take a twentieth of a tiny job.
std::string quote(const std::string& text) {
  std::string quoted(2 * text.size() + 2, '"');
  std::size_t end = 1;
  for (const char c : text) {
    if ((c < ' ' && c != '\n') || c > '~')
      return json(text).dump(-1, ' ', true, json::error_handler_t::replace);
    if (c == '"' || c == '\\' || c == '\n') quoted[end++] = '\\';
    quoted[end++] = c == '\n' ? 'n' : c;
  }
  quoted.resize(end + 1);
  return quoted;
}

std::string as_utf8(const std::string& name) {
  return name.empty() ? name : json::parse(quote(name)).get<std::string>();
}

Result make_result(const Progress& progress, bool complete, std::int64_t unix_seconds) {
  return {.stage = progress.stage,
          .complete = complete,
          .factors = progress.factors,
          .program = kProgramName,
          .version = MFAKTD_VERSION,
          .kernel = progress.kernels.empty() ? "none" : fmt::to_string(fmt::join(progress.kernels, "+")),
          .timestamp = fmt::format("{:%Y-%m-%d %H:%M:%S}", utc(unix_seconds)),
          .system = os::kSystemName,
          .architecture = kArchitecture};
}

// Spaced as mfakto spaces it, for the scripts that search these files as text.
std::string format_json(const Result& result) {
  const Stage& stage = result.stage;
  std::string line = fmt::format(
      FMT_COMPILE(
          R"({{"exponent":{}, "worktype":"{}", "status":"{}", "bitlo":{}, "bithi":{}, "rangecomplete":{})"),
      stage.number.exponent, work_type(result), result.factors.empty() ? "NF" : "F", stage.lo, stage.hi,
      result.complete);
  if (!result.factors.empty())
    line += fmt::format(R"(, "factors":["{}"])", fmt::join(result.factors, R"(",")"));
  line += fmt::format(FMT_COMPILE(R"(, "program":{{"name":{}, "version":{}, "kernel":{}}}, "timestamp":{})"),
                      quote(result.program), quote(result.version), quote(result.kernel),
                      quote(result.timestamp));
  if (!result.user.empty()) line += R"(, "user":)" + quote(result.user);
  if (!result.computer.empty()) line += R"(, "computer":)" + quote(result.computer);
  if (!result.assignment_id.empty()) line += kIdField + quote(result.assignment_id);
  line += fmt::format(
      FMT_COMPILE(R"(, "os":{{"os": {}, "architecture": {}}}, "checksum":{{"version":1, "checksum":"{}"}})"),
      quote(result.system), quote(result.architecture), checksum_of(result));
  // AutoPrimeNet sends only lines that name a program it knows, and must never send a Wagstaff result.
  if (stage.number.kind == NumberKind::kMersenne) return line + R"(, "format":"mfakto"})";
  return line + fmt::format(R"json(, "number":"(2^{}+1)/3"}})json", stage.number.exponent);
}

std::optional<Result> parse_json(std::string_view line) try {
  if (line.size() > 16 * kMaxLineBytes) return std::nullopt;
  const json fields = json::parse(line, nullptr, false);
  if (!fields.is_object()) return std::nullopt;
  const json& program = fields.at("program");
  const auto whole = [&](const char* key) {
    return fields.at(key).is_number_unsigned() ? fields.at(key).get<u64>() : 0;
  };
  const bool wagstaff = fields.at("worktype").get<std::string>() == kWagstaffWork;
  const auto stage = parse_stage(
      fmt::format("{}{} {} {}", wagstaff ? 'W' : 'M', whole("exponent"), whole("bitlo"), whole("bithi")));
  if (!stage) return std::nullopt;
  Result result{.stage = *stage,
                .complete = fields.at("rangecomplete"),
                .program = program.at("name"),
                .version = program.at("version"),
                .kernel = program.at("kernel"),
                .timestamp = fields.at("timestamp"),
                .user = fields.value("user", ""),
                .computer = fields.value("computer", ""),
                .assignment_id = fields.value("aid", ""),
                .system = fields.at("os").at("os"),
                .architecture = fields.at("os").at("architecture")};
  for (const std::string& text : fields.value("factors", std::vector<std::string>())) {
    const auto factor = parse_decimal(text);
    if (!factor) return std::nullopt;
    result.factors.insert(*factor);
  }
  if (fields.at("checksum").at("checksum") != checksum_of(result, program.value("details", "")))
    return std::nullopt;
  return result;
} catch (const json::exception&) {
  return std::nullopt;
}

std::string format_factor_line(const Result& result, u128 factor) {
  const Stage& stage = result.stage;
  return fmt::format("{}{} has a factor: {} [TF:{}:{}{}:{}]", user_prefix(result), stage.number.name(),
                     factor, stage.lo, stage.hi, result.complete ? "" : "*", signature(result));
}

std::string format_summary_line(const Result& result) {
  const Stage& stage = result.stage;
  const std::size_t count = result.factors.size();
  const std::string found =
      count == 0 ? "no factor" : fmt::format("found {} factor{}", count, count == 1 ? "" : "s");
  return fmt::format(FMT_COMPILE("{}{} for {} from 2^{} to 2^{} {}[{}]"), user_prefix(result), found,
                     stage.number.name(), stage.lo, stage.hi, result.complete ? "" : "(partially tested) ",
                     signature(result));
}

std::string format_time_stamp(std::int64_t unix_seconds) {
  return fmt::format("[{:%a %b %e %H:%M:%S %Y}]", utc(unix_seconds));
}

// The size is rounded down, so that it stays within the factor's bit level.
std::string format_announcement(const Number& number, u128 factor) {
  const double bits =
      std::min(std::floor(100 * std::log2(static_cast<double>(factor))) / 100, bit_length(factor) - 0.01);
  return fmt::format("{} has a factor: {} ({:.2f} bits)", number.name(), factor, bits);
}

void log_result(Result result) {
  result.user.clear();
  for (const u128 factor : result.factors)
    log::result("{}", format_announcement(result.stage.number, factor));
  log::result("{}", format_summary_line(result));
}

std::vector<Result> results_of(const Path& json_file, const Number& number) {
  constexpr u64 kBlockBytes = 32 * kMaxLineBytes;
  const std::string exponent = std::to_string(number.exponent);
  std::vector<Result> results;
  for (u64 offset = 0;;) {
    std::string block = read_file(json_file, kBlockBytes, offset).value_or("");
    if (block.empty()) return results;
    if (const std::size_t end = block.rfind('\n'); end != std::string::npos) block.resize(end + 1);
    offset += block.size();
    for (const std::string_view line : split(block, '\n')) {
      const auto result = line.find(exponent) == std::string_view::npos ? std::nullopt : parse_json(line);
      if (result && result->stage.number == number && result->program == kProgramName)
        results.push_back(*result);
    }
  }
}

void append_once(const Path& path, const Addition& addition) {
  // A file that has shrunk was emptied or cut by its owner, so our lines could be anywhere in it.
  const u64 offset = stamp_of(path).value_or(FileStamp{}).size < addition.offset ? 0 : addition.offset;
  // One byte more shows whether the last line was ended.
  const u64 start = std::max<u64>(offset, 1) - 1;
  const std::string tail = read_file(path, kWholeFile, start).value_or("");
  std::string_view recent = std::string_view(tail).substr(std::min<u64>(offset - start, tail.size()));
  std::string_view fragment = recent.substr(recent.rfind('\n') + 1);
  recent.remove_suffix(fragment.size());

  std::unordered_multiset<std::string> present;
  for (const std::string_view line : split(recent, '\n')) present.insert(identity(line));
  std::string missing;
  for (const std::string_view line : split(addition.lines, '\n')) {
    if (present.empty() || present.extract(identity(line)).empty()) missing.append(line).append(os::kLineEnd);
  }

  if (!fragment.empty() && missing.starts_with(fragment)) {
    missing.erase(0, fragment.size());  // a crash cut our line short
  } else if (!missing.empty() && !tail.empty() && !tail.ends_with('\n')) {
    missing.insert(0, os::kLineEnd);
  }
  append_file(path, missing);  // even if nothing is missing, the earlier try may not have been synced
}

}  // namespace mfaktd
