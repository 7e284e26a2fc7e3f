#include "devices/chunk.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace mfaktd {

std::string flaw_in_division(const ChunkResult& result) {
  const SearchSpace& space = *result.chunk.space;
  const Number& number = space.stage().number;
  const std::vector<SearchSpace::Part> parts = space.parts(result.chunk.indexes);
  std::vector<std::vector<Interval>> given(parts.size());
  u128 above_spans = space.stage().last_k() + 1;  // they come from the top down, and must not overlap
  for (const Batch& batch : result.batches) {
    if (const KSpan& span = batch.work.span;
        span.count != 0 && batch.number == number && span.number == number && span.last < above_spans) {
      above_spans = span.first;
      const std::size_t part = space.part_of(number.candidate(span.first));
      const u128 before = given[part].empty() ? 0 : given[part].back().end;
      if (parts[part].levels.holds(number.candidate(span.first)) &&
          parts[part].levels.holds(number.candidate(span.last)))
        given[part].push_back({before, before + span.count});
    }
    for (const KRun& run : batch.number == number ? batch.work.runs : std::span<const KRun>()) {
      const std::size_t part = space.part_of(number.candidate(run.first));
      if (const auto first = space.unit_of(number.candidate(run.first));
          first && parts[part].levels.holds(number.candidate(run.last())))
        given[part].push_back({*first, *first + run.count});
    }
    const FormRows& rows = batch.work.form_rows;
    for (std::size_t i = 0; i < parts.size() && rows.form != Form::kNone; ++i) {
      const Stage& level = parts[i].levels;
      if (parts[i].form == rows.form && parts[i].by_orbits == rows.by_orbits &&
          level == Stage{rows.number, rows.bits - 1, rows.bits} && level.first_k() == rows.least_k &&
          level.last_k() == rows.greatest_k)
        given[i].push_back(rows.rows);
    }
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    std::ranges::sort(given[i]);
    u128 next = parts[i].units.begin;
    const auto follows = [&](const Interval& each) { return std::exchange(next, each.end) == each.begin; };
    if (!std::ranges::all_of(given[i], follows) || next != parts[i].units.end)
      return fmt::format("a chunk's work on {} from 2^{} to 2^{} is not what its indexes stand for",
                         name_of(parts[i].form), parts[i].levels.lo, parts[i].levels.hi);
  }
  return "";
}

Batch Band::batch(Work work, double job_size) const {
  return {.number = levels.number,
          .kernel = kernel,
          .work = std::move(work),
          .job_size = job_size,
          .least_bits = levels.lo + 1};
}

const KernelInfo* kernel_for(std::span<const KernelInfo> kernels, int bits) {
  const auto found = std::ranges::find_if(
      kernels, [&](const KernelInfo& each) { return each.min_bits < bits && bits <= each.max_bits; });
  return found == kernels.end() ? nullptr : &*found;
}

std::optional<std::vector<Band>> bands_of(const Stage& stage, std::span<const KernelInfo> kernels,
                                          bool is_streamed) {
  // A batch is sieved no deeper than its smallest candidate, so the small ones get a band of their own.
  constexpr int kDeepestSieveBits = 32;
  // A batch has one window, so each of its bit levels reports as many residues as the top one, nearly all of
  // no use. A cut below the top levels limits that waste, but in a stream it is less than a batch costs.
  constexpr int kMostTopLevels = 6;
  std::vector<Band> bands;
  // Every level from the least candidate's upward has one.
  const int lo = std::max(stage.lo, bit_length(stage.number.candidate(1)) - 1);
  for (int bits = stage.hi; bits > lo; --bits) {
    const Stage level{stage.number, bits - 1, bits};
    const KernelInfo* kernel = kernel_for(kernels, bits);
    if (kernel == nullptr) return std::nullopt;
    const bool cut = bits == kDeepestSieveBits || (bits == stage.hi - kMostTopLevels && !is_streamed);
    if (!cut && !bands.empty() && bands.back().kernel == kernel->name) {
      bands.back().levels.lo = level.lo;
    } else {
      bands.push_back({kernel->name, level});
    }
  }
  return bands;
}

}  // namespace mfaktd
