// The stacks of a form's small patches.
#include "engine/cpu/methods/stack_sweep.h"

namespace mfaktd::cpu {
namespace {

class PatchSweep final : public StackSweep {
 public:
  PatchSweep(Batch its_batch, const Kernel& its_kernel, const Patches& patches,
             std::shared_ptr<const forms::StackTables> its_tables, std::span<StackScratch> its_scratch)
      : StackSweep(std::move(its_batch), its_kernel, patches.d(), std::move(its_tables), its_scratch),
        patches_(patches) {
    for (const Block& block : blocks_) parts.push_back(block.patches);
  }

  [[nodiscard]] u64 slice_length(u64 share) const override {
    return std::max(share / 32, divide_up(kShortestSlice, patches_.points()));
  }

  void search(size_t thread, const Slice& slice, Findings& findings,
              const std::stop_token& stop) const override {
    constexpr u64 kPatchesAtOnce = 1024;  // their origins share a few modular inversions
    StackScratch& own = scratch[thread];
    const Block& block = blocks_[slice.part];
    const u64 end = block.first_patch + slice.first + slice.count;
    for (u64 first = end - slice.count; first < end && !stop.stop_requested(); first += kPatchesAtOnce) {
      const std::vector<Point> origins = patches_.origins(first, std::min(end - first, kPatchesAtOnce));
      const std::vector<Interval> spots = batch.spots.among(
          {point_at(first, block.first_row), point_at(first + origins.size() - 1, block.end_row)});
      for (size_t i = 0; i < origins.size(); ++i) {
        if (i % StackSieve::kPatches == 0) sieve(own, std::span(origins).subspan(i));
        list_patch(own, block, first + i, origins[i], i % StackSieve::kPatches, spots);
        test_listed(own, false, findings);
      }
    }
    test_listed(own, true, findings);
    findings.covered += slice.count * (block.end_row - block.first_row) * patches_.columns();
  }

 private:
  [[nodiscard]] u128 point_at(u64 patch, u32 row) const {
    return (u128{patch} * patches_.rows() + row - batch.work.form_rows.rows.begin) * patches_.columns();
  }

  // The first of these that fill a stack.
  void sieve(StackScratch& own, std::span<const Point> origins) const {
    const Point corner = patches_.corner();
    std::array<Point, StackSieve::kPatches> middles;
    for (size_t i = 0; i < std::min(origins.size(), middles.size()); ++i)
      middles[i] = {origins[i].x - corner.x, origins[i].y - corner.y};
    own.sieve.sieve(*tables, middles);
  }

  void list_patch(StackScratch& own, const Block& block, u64 patch, Point origin, size_t in_stack,
                  std::span<const Interval> spots) const {
    const Patches& patches = patches_;
    u32 first_row = block.first_row;
    if (patches.is_mirrored(origin.y))
      first_row = std::max(first_row, static_cast<u32>(-origin.y / patches.step().y + 1));
    const std::span<const u32> bits =
        own.sieve.survivors(in_stack, first_row * patches.columns(), block.end_row * patches.columns());
    for (const Interval& spot : spots) {
      const u128 first_point = point_at(patch, 0);
      if (bits.empty() || spot.end <= first_point + bits.front() || spot.begin > first_point + bits.back())
        continue;
      for (size_t i = 0; i < bits.size(); ++i) {
        if (spot.holds(first_point + bits[i])) own.spotted.push_back(static_cast<u32>(own.list.size() + i));
      }
    }
    own.list.add(patches, origin, bits);
  }

  Patches patches_;
  std::vector<Block> blocks_ = patches_.blocks(batch.work.form_rows.rows);
};

}  // namespace

// Above 6,000 points, tiles are as fast as stacks on Zen 5.
std::unique_ptr<Method> make_stacks(size_t threads) {
  return std::make_unique<StackMethod<Patches, PatchSweep>>(MethodInfo{"stacks", WorkKind::kPatches, 6000},
                                                            200'000, threads);
}

}  // namespace mfaktd::cpu
