#include "engine/methods/stack_tables.h"

#include <algorithm>
#include <cmath>
#include <primesieve.hpp>

#include "engine/methods/phases.h"

namespace mfaktd::forms {
namespace {

PieceWeights weights_of(i64 n, i64 prime) {
  const auto weight = [&](int piece) {
    return static_cast<u32>((fraction(n << piece * kPieceBits, prime) + (u64{1} << 31)) >> 32);
  };
  return {weight(0), weight(1), weight(2)};
}

// So many terms of first + n * step, modulo the prime.
std::vector<u32> progression(i64 first, i64 step, i64 count, i64 prime) {
  std::vector<u32> terms(count);
  first = reduce(first, prime);
  step = reduce(step, prime);
  for (u32& term : terms) {
    term = static_cast<u32>(first);
    first += first + step < prime ? step : step - prime;
  }
  return terms;
}

class StackBuilder {
 public:
  StackBuilder(StackGrid grid, const StackBudget& budget, StackTables& tables)
      : grid_(std::move(grid)), budget_(budget), tables_(tables) {
    tables_.words = grid_.words;
    tables_.patterns = {grid_.ring};
    tables_.pattern_words = std::move(grid_.ring_words);
  }

  // Lists the primes up to `last_listed`, as far as the budget goes, and returns those that follow them.
  std::vector<Line> add_primes(const Number& number, Form form, i64 last_listed) {
    constexpr i64 kLastInert = 11;  // a larger prime would strike under one point in 280
    std::vector<i64> primes;
    primesieve::generate_primes(form == Form::kCubic ? 5 : 3, tables_.limit, &primes);
    std::vector<Line> small_lines;
    std::vector<Line> unlisted;
    for (const i64 prime : primes) {
      if (prime == static_cast<i64>(number.exponent)) continue;  // it divides no value
      const auto root = static_cast<i64>(root_of_minus_d(form, prime).value_or(0));
      if (root == 0) {
        if (prime <= kLastInert) add_inert(prime);
        continue;
      }
      const Line line(prime, root * inverse(grid_.y_unit, prime) % prime, grid_.step);
      if (prime < budget_.pattern_limit) {
        small_lines.insert(small_lines.end(), {line, line.mirror()});
      } else if (!unlisted.empty() || prime > std::min<i64>(last_listed, StackTables::kGreatestListed) ||
                 !add_lists(line)) {
        unlisted.push_back(line);
      }
    }
    add_patterns(small_lines);
    tables_.pattern_words.resize(tables_.pattern_words.size() + StackTables::kSpareWords);
    return unlisted;
  }

 private:
  u32* add_pattern(Pattern pattern, u32 sheets) {
    pattern.start = static_cast<u32>(tables_.pattern_words.size());
    pattern.rounding = (1U << 31) / pattern.modulus;
    pattern.sheet_words = pattern.modulus * tables_.words;
    tables_.pattern_words.resize(pattern.start + size_t{sheets} * pattern.sheet_words);
    tables_.patterns.push_back(pattern);
    return &tables_.pattern_words[pattern.start];
  }

  void strike(u32* rows, size_t row, u32 bit) const {
    rows[row * tables_.words + bit / 32] |= 1U << bit % 32;
  }

  // A prime with no root divides a value only where it divides both x and y.
  void add_inert(i64 prime) {
    const auto modulus = static_cast<u32>(prime);
    u32* const rows = add_pattern({.row_by_y = fraction(-inverse(grid_.step.y, prime), prime),
                                   .sheet_by_x = fraction(-inverse(grid_.step.x, prime), prime),
                                   .modulus = modulus},
                                  modulus);
    const std::vector<u32> of_column = progression(grid_.corner.x, 1, grid_.size.x, prime);
    const std::vector<u32> of_row = progression(grid_.corner.y, 1, grid_.size.y, prime);
    for (const StackGrid::Bit& bit : grid_.live)
      strike(rows, of_column[bit.column] * modulus + of_row[bit.row], bit.index);
  }

  // The largest primes that fit share a table, whose row is their phase by the Chinese remainder theorem.
  void add_patterns(std::vector<Line> lines) {
    const auto longest_period =
        std::clamp<i64>(1'500'000 / static_cast<i64>(grid_.points), 100, 1000);  // 200 kB
    while (!lines.empty()) {
      std::vector<Line> group;
      for (i64 i = std::ssize(lines) - 1, period = 1; i >= 0; --i) {
        if (period > 1 && (period % lines[i].prime == 0 || period * lines[i].prime > longest_period))
          continue;
        period *= lines[i].prime;
        group.push_back(lines[i]);
        lines.erase(lines.begin() + i);
      }
      add_shared_pattern(group);
    }
  }

  void add_shared_pattern(const std::vector<Line>& lines) {
    i64 period = 1;
    for (const Line& line : lines) period *= line.prime;
    i64 by_x = 0;
    i64 by_y = 0;
    for (const Line& line : lines) {
      const i64 unit = period / line.prime * inverse(period / line.prime, line.prime);
      by_x += unit * line.by_x;
      by_y += unit * line.by_y;
    }
    u32* const rows = add_pattern({.row_by_x = fraction(by_x, period),
                                   .row_by_y = fraction(by_y, period),
                                   .modulus = static_cast<u32>(period)},
                                  1);
    for (const Line& line : lines) {
      std::vector<u32> struck(line.prime * tables_.words);
      each_hit(line, [&](const StackGrid::Bit& bit, u32 phase) { strike(struck.data(), phase, bit.index); });
      for (u32* each = rows; each < rows + period * tables_.words; each += struck.size())
        std::transform(struck.begin(), struck.end(), each, each, std::bit_or());
    }
  }

  // Returns false, and adds nothing, if the lists would then be longer than the budget allows.
  bool add_lists(const Line& line) {
    const std::vector<size_t> kinds = kinds_for(line);
    const auto lists = static_cast<size_t>(line.prime + 1);
    // Where each of a phase's hits goes: its place in the first list of its table, and that list's length.
    std::vector<std::pair<size_t, u32>> slots;
    size_t size = tables_.hits.size();
    for (const size_t kind : kinds) {
      for (u32 i = 0; i < list_length(kind); ++i) slots.emplace_back(size + i, list_length(kind));
      size = divide_up<size_t>(size + 2 * lists * list_length(kind), list_length(0)) * list_length(0);
    }
    if (size * sizeof(tables_.hits[0]) > budget_.list_bytes) return false;
    tables_.hits.resize(size, static_cast<std::uint16_t>(32 * tables_.words));
    for (size_t slot = 0; const size_t kind : kinds) {
      tables_.listed[kind].push_back({weights_of(line.by_x, line.prime), static_cast<u32>(line.prime),
                                      weights_of(line.by_y, line.prime),
                                      static_cast<u32>(slots[slot].first / list_length(kind))});
      slot += list_length(kind);
    }
    for (const size_t root : {0, 1}) {
      std::vector<u32> counts(line.prime);
      each_hit(root == 0 ? line : line.mirror(), [&](const StackGrid::Bit& bit, u32 phase) {
        if (counts[phase] == slots.size()) return;
        const auto [first, length] = slots[counts[phase]++];
        tables_.hits[first + (root * lists + phase) * length] = bit.index;
      });
      for (const auto& [first, length] : slots)
        tables_.hits[first + (root * lists + line.prime) * length] =
            tables_.hits[first + root * lists * length];
    }
    return true;
  }

  // Calls visit(bit, phase) for each point that can be in the ring, with the phase at which it is a hit.
  template <class Visit>
  void each_hit(const Line& line, Visit visit) const {
    const auto prime = static_cast<u32>(line.prime);
    const std::vector<u32> of_column = progression(grid_.corner.x, 1, grid_.size.x, prime);
    const std::vector<u32> of_row =
        progression(-line.slope * grid_.corner.y, -line.slope, grid_.size.y, prime);
    for (const StackGrid::Bit& bit : grid_.live) {
      const u32 sum = of_column[bit.column] + of_row[bit.row];
      visit(bit, std::min(sum, sum - prime));
    }
  }

  // A missed hit only costs a test, so the lists end where a place in them seldom holds a candidate. A
  // further list costs about as much as a further place. The other root's hits are spread alike.
  [[nodiscard]] std::vector<size_t> kinds_for(const Line& line) const {
    std::vector<u32> counts(line.prime);
    std::vector<float> worths(grid_.live.size() +
                              size_t{2} * list_length(0));  // of each place, in all phases
    each_hit(line, [&](const StackGrid::Bit& bit, u32 phase) { worths[counts[phase]++] += bit.share; });
    const double least = budget_.least_worth * static_cast<double>(line.prime);
    std::vector<size_t> kinds;
    for (u32 length = 0; length == 0 || worths[length] > 2 * least; length += list_length(kinds.back())) {
      size_t kind = 0;
      while (list_length(kind) > 1 && worths[length + list_length(kind) * 2 / 3] <= least) ++kind;
      kinds.push_back(kind);
    }
    return kinds;
  }

  StackGrid grid_;
  const StackBudget& budget_;
  StackTables& tables_;
};

}  // namespace

StackTables::StackTables(const Patches& patches, const StackBudget& budget, u32 its_limit)
    : limit(its_limit) {
  constexpr i64 kListedPastPoints = 1000;  // short tables stay in the nearest cache, and beat a block
  const i64 last_listed = budget.has_sparse ? static_cast<i64>(patches.points()) + kListedPastPoints : limit;
  const std::vector<Line> unlisted = StackBuilder(StackGrid(patches), budget, *this)
                                         .add_primes(patches.number(), patches.form(), last_listed);
  if (!budget.has_sparse) return;
  const SparseChooser chooser(patches, patches.columns(), patches.rows(), limit);
  for (const Line& line : unlisted) chooser.add(sparse, line, HUGE_VAL);
}

StackTables::StackTables(const Orbits& orbits, const StackBudget& budget, u32 its_limit) : limit(its_limit) {
  StackBuilder(StackGrid(orbits), budget, *this).add_primes(orbits.number(), orbits.form(), limit);
}

}  // namespace mfaktd::forms
