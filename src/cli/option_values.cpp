#include "cli/option_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "files/text.h"

namespace mfaktd {
namespace {

u64 number_in(std::string_view what, std::string_view text, u64 least, u64 most) {
  const auto value = parse_decimal(text);
  if (!value || *value < least || *value > most) {
    throw UsageError(
        fmt::format("{} must be a whole number from {} to {}, not \"{}\"", what, least, most, text));
  }
  return static_cast<u64>(*value);
}

std::optional<u64> parse_seconds(std::string_view time) {
  return sum_of_units(time, {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}}, 366 * 86400);
}

// How many zeros the last letter of "2000M" stands for; 0 if it is no such letter.
std::size_t zeros_of_suffix(std::string_view text) {
  const std::size_t place = std::string_view("kmgt").find(text.empty() ? ' ' : lower_case(text).back());
  return place == std::string_view::npos ? 0 : 3 * (place + 1);
}

// "2000M", "2.5G" or "2e9" in plain digits. Any other text is left as it is.
std::string in_digits(std::string_view text) {
  constexpr u128 kMostZeros = 20;
  const std::size_t mark = text.find_first_not_of("0123456789.");
  if (mark == std::string_view::npos) return std::string(text);
  const std::string_view scale = text.substr(mark);
  std::optional<u128> zeros;
  if (scale.size() == 1 && zeros_of_suffix(scale) != 0) zeros = zeros_of_suffix(scale);
  if (scale.find_first_of("eE") == 0) zeros = parse_decimal(scale.substr(scale.find('+') == 1 ? 2 : 1));
  std::string_view fraction = text.substr(0, mark);
  const std::string_view whole = take_field(fraction, '.');
  if (!zeros || *zeros > kMostZeros || fraction.size() > *zeros || whole.empty()) return std::string(text);
  return std::string(whole).append(fraction).append(static_cast<std::size_t>(*zeros) - fraction.size(), '0');
}

}  // namespace

int int_in(std::string_view what, std::string_view text, u32 least, u32 most) {
  return static_cast<int>(number_in(what, text, least, most));
}

std::optional<u64> sum_of_units(std::string_view text, std::initializer_list<Unit> units, u64 most) {
  constexpr std::string_view kDigits = "0123456789";
  const auto take = [&](std::size_t size) {
    const std::string_view taken = text.substr(0, size);
    text.remove_prefix(taken.size());
    return taken;
  };
  u128 sum = 0;
  while (!text.empty()) {
    const auto count = parse_decimal(take(text.find_first_not_of(kDigits)));
    const auto* const unit =
        std::ranges::find(units, lower_case(take(text.find_first_of(kDigits))), &Unit::name);
    if (!count || *count > most || unit == units.end()) return std::nullopt;
    sum += *count * unit->size;
  }
  return sum >= 1 && sum <= most ? std::optional(static_cast<u64>(sum)) : std::nullopt;
}

u64 seconds_in(std::string_view flag, std::string_view time) {
  if (const auto seconds = parse_seconds(time)) return *seconds;
  throw UsageError(
      fmt::format("{} takes a time of up to a year, such as 45m, 2h, 1h30m or 3d, not \"{}\"", flag, time));
}

Budget budget_in(std::string_view text) {
  if (const auto seconds = parse_seconds(text)) return {static_cast<double>(*seconds)};
  double amount = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), amount).ptr;
  const std::string unit = lower_case(trim(text.substr(end - text.data())));
  if (amount > 0 && std::isfinite(amount)) {
    if (unit == "ghzd" || unit == "ghz-days") return {amount, Budget::Unit::kGhzDays};
    if (unit == "factors" || unit == "factor") return {amount, Budget::Unit::kFactors};
  }
  throw UsageError(
      fmt::format("--budget takes a time of up to a year, credit or factors, such as 24h, 1h30m, 500ghzd or "
                  "20factors, not \"{}\"",
                  text));
}

u64 exponent_in(std::string_view text, u64 least) {
  if (text.starts_with('M') || text.starts_with('m')) text.remove_prefix(1);
  return number_in("the exponent", in_digits(text), least, (u64{1} << kMaxExponentBits) - 1);
}

void refuse_shared_suffix(std::string_view first, std::string_view last) {
  if (!is_number(first) || parse_decimal(first) == 0 || zeros_of_suffix(last) == 0) return;
  const std::string scaled = std::string(first) + last.back();
  if (parse_decimal(in_digits(scaled)).value_or(~u128{0}) <= exponent_in(last, 0)) {
    throw UsageError(fmt::format("{0}-{1} has two readings; write {2}-{1} or {0}-{3}", first, last, scaled,
                                 exponent_in(last, 0)));
  }
}

}  // namespace mfaktd
