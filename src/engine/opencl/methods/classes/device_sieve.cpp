// The sieve on the device: the host's side of roots.cl, marks.cl and sieve.cl.
#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/methods/method.h"
#include "engine/opencl/methods/classes/prime_tables.h"
#include "engine/opencl/methods/classes/sieve.h"

namespace mfaktd::opencl {
namespace {

u32 whole_quads(u32 count) { return divide_up<u32>(count, kQuad) * kQuad; }

class DeviceSieve final : public Sieve {
 public:
  DeviceSieve(const cl::Context& context, RootKernels& kernels, PrimeTables& tables, const Shape& shape)
      : context_(context), kernels_(kernels), tables_(tables), shape_(shape), roots_(shape.queues) {}

  // In instructions, a prime P costs about 25 for each slice and 1,000 for each queue and job, and saves
  // about 120 for every P candidates. The limit is rounded to a power of two, so that successive batches
  // have the same one and can keep their roots.
  //
  // Launches of few tiles leave most of the device idle. So very short classes are sieved less deeply, which
  // leaves room for the phases of enough of them to fill half a launch.
  u32 best_limit(double slice_size, double job_size) override {
    u32 limit = std::bit_floor(
        std::min(fitted_depth(4.5 * slice_size, job_size / (8 * shape_.queues)), shape_.depth));
    const double wanted = shape_.launch_tiles() / std::ceil(slice_size / shape_.tile_bits) * 0.5;
    while (shape_.most_slices(limit) < std::min<double>(wanted, shape_.most_slices(kMinSieveLimit)))
      limit /= 2;
    return limit;
  }

  [[nodiscard]] u32 greatest_limit() const override { return shape_.depth; }

  std::optional<Sieved> prepare(QueueSlot& slot, const cl::Buffer& marks, const Plan& plan, size_t index,
                                u32 limit, const cl::Buffer& slices, ClassLaunch& launch) override {
    const u64 exponent = plan.number.exponent;
    if (!tables_.suit(exponent, limit, shape_.tile_bits))
      tables_.build(context_, exponent, limit, shape_.tile_bits);
    launch.large_end = whole_quads(tables_.end_of(limit));
    launch.medium_end = std::min(launch.large_end, whole_quads(tables_.end_of(shape_.medium_limit)));
    launch.looping_end = std::min(launch.medium_end, whole_quads(tables_.end_of(shape_.tile_bits)));
    launch.dense_end = std::min(launch.looping_end, tables_.end_of(shape_.dense_limit));

    Roots& roots = roots_[slot.index];
    const Plan::Step& step = plan.steps[index];
    const bool stale = roots.exponent != exponent || roots.limit != limit || !reaches(roots, step);
    if (stale) {
      roots.exponent = exponent;
      roots.limit = limit;
      roots.origin_row = step.least_row - std::min<u128>(step.least_row, row_reach(shape_) / 4);
      roots.serial = launch.serial;
      make_room(roots, launch);
    }
    launch.origin_row = static_cast<u64>(roots.origin_row);
    launch.moduli_length = length_of(tables_.moduli);
    launch.patterns_length = length_of(tables_.patterns);
    launch.roots_length = length_of(roots.roots);
    launch.medium_length = length_of(roots.medium);
    launch.firsts_length = length_of(roots.firsts) / 2;
    if (stale) locate(slot.queue, roots, plan.number, launch);

    launch.side = roots.side;
    if (!roots.premarked_by_launch) {
      auto& [mark, group] = kernels_.mark;
      set_arguments(mark, launch, slices, tables_.moduli, tables_.class_steps, roots.roots, roots.medium,
                    roots.firsts, marks, roots.stamps);
      enqueue(slot.queue, mark, 2 * size_t{shape_.mark_groups},
              group);  // twice the groups: no sweep shares this queue yet
    }
    const u32 stamp = roots.serial + roots.premarked_by_launch.value_or(launch.serial) + launch.first_slice;

    roots.premarked_by_launch.reset();
    const size_t next = index + plan.queues;
    if (next < plan.steps.size() && reaches(roots, plan.steps[next])) {
      roots.premarked_by_launch = launch.serial;
      roots.side ^= 1;
      launch.mark_groups = shape_.mark_groups;
      launch.next = {plan.steps[next].launch.first_slice, plan.steps[next].launch.slices, roots.side};
    }
    return Sieved{tables_.moduli, tables_.class_steps, roots.roots,  roots.medium,
                  roots.firsts,   tables_.patterns,    roots.stamps, stamp};
  }

 private:
  struct Roots {
    u64 exponent = 0;
    u32 limit = 0;
    u128 origin_row = 0;
    u32 serial = 0;                          // of the launch that located them
    u32 side = 0;                            // the half of the buffers that the queue's next launch reads
    std::optional<u32> premarked_by_launch;  // the serial of the launch that has filled that half
    cl::Buffer roots, medium, firsts, stamps;
  };

  [[nodiscard]] bool reaches(const Roots& roots, const Plan::Step& step) const {
    return step.least_row >= roots.origin_row && step.greatest_row - roots.origin_row < row_reach(shape_);
  }

  void make_room(Roots& roots, const ClassLaunch& launch) const {
    const auto grow = [&](cl::Buffer& buffer, size_t words) {
      if (length_of(buffer) < words) buffer = cl::Buffer(context_, CL_MEM_READ_WRITE, words * sizeof(u32));
    };
    grow(roots.roots, launch.large_end);
    grow(roots.medium, size_t{kMediumWords} * launch.medium_end);
    grow(roots.firsts, size_t{2} * shape_.most_slices(roots.limit) * launch.medium_end);
    grow(roots.stamps, kRootStamp + 1);
  }

  void locate(const cl::CommandQueue& queue, const Roots& roots, const Number& number,
              const ClassLaunch& launch) {
    const u128 q = number.candidate(roots.origin_row * kClassModulus);
    auto& [kernel, group] = kernels_.locate;
    set_arguments(kernel, launch, static_cast<u64>(q), static_cast<u32>(q >> 64), tables_.end_of(roots.limit),
                  tables_.moduli, tables_.class_steps, roots.roots, roots.medium, roots.stamps);
    enqueue(queue, kernel, divide_up(launch.large_end, group), group);
  }

  const cl::Context& context_;
  RootKernels& kernels_;
  PrimeTables& tables_;
  Shape shape_;
  std::vector<Roots> roots_;  // of each queue
};

}  // namespace

std::unique_ptr<Sieve> make_device_sieve(const cl::Context& context, RootKernels& kernels,
                                         PrimeTables& tables, const Shape& shape) {
  return std::make_unique<DeviceSieve>(context, kernels, tables, shape);
}

}  // namespace mfaktd::opencl
