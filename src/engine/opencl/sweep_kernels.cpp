#include "engine/opencl/sweep_kernels.h"

#include <fmt/format.h>

#include <algorithm>

namespace mfaktd::opencl {
namespace {

std::string key_of(const SweepOrder& order) {
  const Recipe recipe = order.recipe();
  return recipe.name + ' ' + recipe.options;
}

// If the driver grants the kernel a smaller group than the shape's, it is compiled again for that size.
SizedKernel compile_sweep(Compiler& compiler, SweepOrder order) {
  while (true) {
    const auto [kernel, granted] = compiler.kernel_of(compiler.build(order.recipe()), "sweep");
    if (const u32 group = order.shape.*order.method->traits.group; granted >= group) return {kernel, group};
    if (granted < 32) {
      throw std::runtime_error(fmt::format("the driver grants {} only {} work-items a group, and it needs 32",
                                           order.arithmetic->info.name, granted));
    }
    order.shape.set_groups(std::bit_floor(granted));
  }
}

}  // namespace

Recipe SweepOrder::recipe() const {
  Recipe recipe = method->recipe(*arithmetic, shape);
  const auto& [fixed, open] = ladder;
  if (!is_unrolled || fixed.squarings + open.squarings == 0) return recipe;
  recipe.options += fmt::format(" -DEXPONENT_BITS={}ul -DSQUARINGS={} -DOPEN_SQUARINGS={}",
                                fixed.exponent_bits, fixed.squarings, open.squarings);
  const bool serves_any_exponent = fixed.squarings == 0;
  if (!serves_any_exponent) recipe.options += fmt::format(" -DSTART={}u", fixed.start);
  recipe.caching = serves_any_exponent ? Caching::kAmongLatest : Caching::kNone;
  return recipe;
}

std::shared_ptr<SizedKernel> SweepKernels::get(const SweepOrder& order,
                                               const std::function<void()>& meanwhile) {
  Entry& entry = use(order);
  if (!entry.kernel.valid()) start(entry);
  while (entry.kernel.wait_for(std::chrono::milliseconds(10)) == std::future_status::timeout) meanwhile();
  try {
    return entry.kernel.get();
  } catch (...) {
    entries_.pop_back();
    throw;
  }
}

bool SweepKernels::is_at_hand(const SweepOrder& order) {
  const auto entry = find(order);
  return entry != entries_.end() && entry->kernel.valid() ? entry->is_done()
                                                          : compiler_.has_cached(order.recipe());
}

void SweepKernels::order_ahead(const SweepOrder& order) {
  if (is_gpu_) use(order);
}

void SweepKernels::step() {
  const auto is_waiting = [](const Entry& each) { return !each.kernel.valid(); };
  const auto waiting = std::ranges::find_if(entries_, is_waiting);
  if (waiting == entries_.end()) return;
  if (std::ranges::all_of(entries_, [&](const Entry& each) { return is_waiting(each) || each.is_done(); }))
    start(*waiting);
}

std::list<SweepKernels::Entry>::iterator SweepKernels::find(const SweepOrder& order) {
  return std::ranges::find(entries_, key_of(order), &Entry::key);
}

// The longest unused kernel makes room, or one for every exponent would pile up. Its sweeps keep it alive.
SweepKernels::Entry& SweepKernels::use(const SweepOrder& order) {
  constexpr std::size_t kMostKept = 32;
  if (const auto known = find(order); known != entries_.end()) {
    entries_.splice(entries_.end(), entries_, known);
    return *known;
  }
  if (entries_.size() == kMostKept) entries_.pop_front();
  return entries_.emplace_back(Entry{key_of(order), order});
}

void SweepKernels::start(Entry& entry) {
  entry.kernel = std::async(
      is_gpu_ ? std::launch::async : std::launch::deferred,
      [this, order = entry.order] { return std::make_shared<SizedKernel>(compile_sweep(compiler_, order)); });
}

}  // namespace mfaktd::opencl
