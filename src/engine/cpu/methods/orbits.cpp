// The stacks of a form's orbits.
#include "engine/cpu/methods/extract.h"
#include "engine/cpu/methods/orbit_listing.h"
#include "engine/cpu/methods/stack_sweep.h"

namespace mfaktd::cpu {
namespace {

constexpr size_t kStack = StackSieve::kPatches;

class OrbitSweep final : public StackSweep {
 public:
  OrbitSweep(Batch its_batch, const Kernel& its_kernel, const Orbits& orbits,
             std::shared_ptr<const forms::StackTables> its_tables, std::span<StackScratch> its_scratch)
      : StackSweep(std::move(its_batch), its_kernel, orbits.is_cubic() ? 3 : 1, std::move(its_tables),
                   its_scratch),
        orbits_(orbits),
        offsets_(orbits.offsets()) {
    parts = {static_cast<u64>(batch.work.form_rows.rows.size())};
    for (const auto& [steps, share] : *offsets_)
      packed_.push_back((static_cast<u32>(steps.x) & 0xffff) | static_cast<u32>(steps.y) << 16);
    packed_.resize(divide_up<size_t>(packed_.size(), 32) * 32);
  }

  [[nodiscard]] u64 slice_length(u64 share) const override {
    return std::max<u64>(share / 32, 8 * kStack * orbits_.rows_an_orbit());
  }

  void search(size_t thread, const Slice& slice, Findings& findings,
              const std::stop_token& stop) const override {
    StackScratch& own = scratch[thread];
    own.offsets.resize((kStack + 1) * packed_.size());
    const u64 end = start_ + slice.first + slice.count;
    for (u64 first = end - slice.count; first < end && !stop.stop_requested(); first += kMostListedRows) {
      const u64 rows = std::min<u64>(end - first, kMostListedRows);
      const std::vector<Orbits::Orbit> found = list_orbits(orbits_, first, rows);
      const std::vector<Interval> spots = batch.spots.among({point_at(first, 0), point_at(first + rows, 0)});
      for (size_t i = 0; i < found.size(); i += kStack) {
        list_stack(own, std::span(found).subspan(i, std::min(found.size() - i, kStack)), spots);
        test_listed(own, false, findings);
      }
    }
    test_listed(own, true, findings);
    findings.covered += slice.count * offsets_->size();
  }

 private:
  [[nodiscard]] u64 point_at(u64 row, u32 bit) const { return (row - start_) * offsets_->size() + bit; }

  // A small orbit has few survivors, so each step is taken for the whole stack.
  void list_stack(StackScratch& own, std::span<const Orbits::Orbit> stack,
                  std::span<const Interval> spots) const {
    std::array<Point, kStack> phased;
    for (size_t i = 0; i < stack.size(); ++i) phased[i] = orbits_.squared_up(stack[i].origin);
    own.sieve.sieve(*tables, phased);
    const bool has_spot = std::ranges::any_of(spots, [&](const Interval& each) {
      return each.end > point_at(stack.front().row, 0) && each.begin < point_at(stack.back().row + 1, 0);
    });
    std::array<size_t, kStack> ends{};
    for (size_t i = 0, count = 0; i < stack.size(); ends[i++] = count) {
      const std::span<u32> alive = own.sieve.survivor_bits(i, packed_.size() / 32);
      if (orbits_.has_mirror(stack[i].origin)) strike_mirrored(stack[i].origin, alive);
      if (has_spot) note_spots(own, stack[i].row, alive, own.list.size() + count);
      count += extract_values(alive, packed_.data(), std::span(own.offsets).subspan(count));
    }
    own.list.add(orbits_, stack, own.offsets.data(), ends.data());
  }

  void strike_mirrored(Point origin, std::span<u32> alive) const {
    for (u32 bit = 0; bit < offsets_->size(); ++bit) {
      if (orbits_.is_mirrored(origin, orbits_.at(origin, (*offsets_)[bit].steps)))
        alive[bit / 32] &= ~(1U << bit % 32);
    }
  }

  // `index` is the one that the orbit's first survivor will have in the list.
  void note_spots(StackScratch& own, u64 row, std::span<const u32> alive, size_t index) const {
    for (u32 bit = 0; bit < offsets_->size(); ++bit) {
      if ((alive[bit / 32] >> bit % 32 & 1) == 0) continue;
      if (batch.spots.holds(point_at(row, bit))) own.spotted.push_back(static_cast<u32>(index));
      ++index;
    }
  }

  Orbits orbits_;
  std::shared_ptr<const std::vector<Orbits::Offset>> offsets_;
  std::vector<u32> packed_;  // for each bit of an orbit's words, as PointList takes them
  u64 start_ = static_cast<u64>(batch.work.form_rows.rows.begin);
};

}  // namespace

std::unique_ptr<Method> make_orbits(size_t threads) {
  return std::make_unique<StackMethod<Orbits, OrbitSweep>>(MethodInfo{"orbits", WorkKind::kOrbits}, 1'500'000,
                                                           threads);
}

}  // namespace mfaktd::cpu
