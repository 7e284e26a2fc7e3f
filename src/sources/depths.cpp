#include "sources/depths.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <primesieve.hpp>

#include "files/line_reader.h"
#include "files/refusal.h"
#include "files/results.h"
#include "files/text.h"
#include "os/input.h"
#include "search/montgomery.h"

namespace mfaktd {
namespace {

constexpr u64 kToRemove = 0;  // marks an exponent, since no depth is 0
constexpr auto kExponentOfDepth = [](const Depth& each) -> u64 { return each.exponent; };

// Null if it is not among them.
Depth* find_depth(Depths& depths, u128 exponent) {
  const auto found = std::ranges::lower_bound(depths, exponent, std::less(), kExponentOfDepth);
  return found != depths.end() && found->exponent == exponent ? &*found : nullptr;
}

u64 remove_marked(Depths& depths) {
  return std::erase_if(depths, [](const Depth& each) { return each.bits == kToRemove; });
}

// Testing one number takes as long as sieving some thousands, so a dense list is sieved.
void remove_all_but_odd_primes(Depths& depths, const std::function<void(u64)>& on_removal) {
  constexpr u64 kWidestSievedGap = 2000;
  if (depths.empty()) return;
  const u64 first = depths.front().exponent;
  const u64 last = depths.back().exponent;
  const bool is_dense = (last - first) / depths.size() < kWidestSievedGap;
  primesieve::iterator primes(std::max<u64>(first, 1) - 1, last);  // its older versions leave out their start
  u64 prime = 0;
  std::erase_if(depths, [&](const Depth& each) {
    const u64 exponent = each.exponent;
    while (is_dense && prime < exponent) prime = primes.next_prime();
    const bool is_kept = is_dense ? exponent > 2 && prime == exponent : is_odd_prime(exponent);
    if (!is_kept) on_removal(exponent);
    return !is_kept;
  });
}

// The exponent of a result line, without the cost of parsing it; 0 if it has none.
u128 exponent_of_result(std::string_view line) {
  constexpr std::string_view kKey = "\"exponent\":";
  const std::size_t key = line.find(kKey);
  line = key == std::string_view::npos ? "" : trim(line.substr(key + kKey.size()));
  return parse_decimal(line.substr(0, line.find_first_not_of("0123456789"))).value_or(0);
}

}  // namespace

Depths depths_of_range(const PlanBounds& bounds) {
  const auto first = static_cast<double>(bounds.first);
  const auto last = static_cast<double>(bounds.last);
  const double estimate = (last - first) / std::log((first + last) / 2);
  if (estimate > kMostDepths) {
    throw Refusal(
        fmt::format("the range has about {:.0f} primes, and a plan takes up to {}", estimate, kMostDepths));
  }
  Depths depths;
  depths.reserve(static_cast<std::size_t>(1.1 * estimate));
  const u64 start = std::max<u64>(bounds.first, 3);
  primesieve::iterator primes(start - 1, bounds.last);
  for (u64 exponent = 0; (exponent = primes.next_prime()) <= bounds.last;) {
    if (exponent >= start) depths.push_back({exponent, static_cast<u64>(bounds.lo)});
  }
  return depths;
}

Depths read_depths(const Path& list, const PlanBounds& bounds) {
  Depths depths;
  bool has_lines = false;
  read_list(list, "its depth in bits", [&](const ListLine& line) {
    // Longer values are factors, or the thousands of an exponent.
    const u128 bits = line.value.size() > 2 ? ~u128{0} : parse_decimal(line.value).value_or(0);
    if (bits > kMaxFactorBits) {
      throw Refusal(
          fmt::format("{}: {} is no depth from 0 to {} bits; the first two columns must be the exponent, "
                      "with no marks between its digits, and its depth",
                      place_in(list, line.line_number), excerpt(line.value), kMaxFactorBits));
    }
    if (bit_length(line.exponent) > kMaxExponentBits) {
      throw Refusal(fmt::format("{}: the exponent is not below 2^{}", place_in(list, line.line_number),
                                kMaxExponentBits));
    }
    has_lines = true;
    if (line.exponent < bounds.first || line.exponent > bounds.last) return;
    if (depths.size() == kMostDepths) {
      throw Refusal(fmt::format("{} has over {} exponents; choose some with -tf P1-P2 LO HI",
                                input_name(list), kMostDepths));
    }
    // No factor lies below 2^1, so depth 0 means the same.
    depths.push_back({static_cast<u64>(line.exponent), std::max<u64>(static_cast<u64>(bits), 1)});
  });
  if (depths.empty())
    throw Refusal(input_name(list) + (has_lines ? " lists no exponent of the range" : " lists no exponent"));

  std::ranges::sort(depths, [](const Depth& a, const Depth& b) {
    return a.exponent != b.exponent ? a.exponent < b.exponent : a.bits > b.bits;
  });
  const auto repeats = std::ranges::unique(depths, {}, kExponentOfDepth);
  depths.erase(repeats.begin(), repeats.end());
  IgnoredLines ignored;
  remove_all_but_odd_primes(depths, [&](u64 exponent) {
    if (ignored.wants_more())
      ignored.warn(fmt::format("{}: exponent {} is not an odd prime", input_name(list), exponent));
  });
  if (depths.empty())
    throw Refusal(fmt::format("no line of {} can be used: none starts with an odd prime", input_name(list)));
  std::erase_if(depths, [&](const Depth& each) { return static_cast<int>(each.bits) < bounds.lo; });
  return depths;
}

u64 deepen_by_results(Depths& depths, NumberKind kind, const std::vector<Path>& results_files) {
  std::vector<Stage> finished;
  for (const Path& file : results_files) {
    LineReader reader(file);
    const auto take = [&](std::string_view line) {
      if (find_depth(depths, exponent_of_result(line)) == nullptr) return;
      const std::optional<Result> result = parse_json(line);
      if (result && result->complete && result->stage.number.kind == kind) finished.push_back(result->stage);
    };
    while (reader.read_block(take)) {
    }
  }
  std::ranges::sort(finished);
  u64 deepened = 0;
  const Depth* last = nullptr;
  for (const Stage& stage : finished) {
    Depth* depth = find_depth(depths, stage.number.exponent);
    // Levels below the least candidate leave no gap.
    const int searched = std::max<int>(depth->bits, bit_length(stage.number.candidate(1)) - 1);
    if (stage.lo > searched || stage.hi <= static_cast<int>(depth->bits)) continue;
    depth->bits = stage.hi;
    if (std::exchange(last, depth) != depth) ++deepened;
  }
  return deepened;
}

u64 remove_factored(Depths& depths, KnownLists& lists) {
  for (std::size_t list = 0; list < lists.paths().size(); ++list) {
    lists.read(list, [&](const ListLine& line) {
      Depth* depth = find_depth(depths, line.exponent);
      if (depth != nullptr && depth->bits != kToRemove && lists.check(list, line)) depth->bits = kToRemove;
    });
  }
  return remove_marked(depths);
}

u64 remove_queued(Depths& depths, std::span<const Stage> queue) {
  for (const Stage& job : queue) {
    if (Depth* depth = find_depth(depths, job.number.exponent)) depth->bits = kToRemove;
  }
  return remove_marked(depths);
}

}  // namespace mfaktd
