#include "engine/methods/method.h"

#include <stdexcept>

namespace mfaktd {

int least_bits_in_range(const Batch& batch, const KernelInfo& kernel) {
  const Work& work = batch.work;
  const bool is_empty = work.size() == 0 || std::ranges::count(work.runs, 0U, &KRun::count) != 0;
  const int least =
      is_empty ? 0 : std::min(batch.least_bits, bit_length(batch.number.candidate(work.least_k())));
  if (least <= kernel.min_bits || bit_length(batch.number.candidate(work.greatest_k())) > kernel.max_bits)
    throw std::invalid_argument("the work is empty or outside the range of " + kernel.name);
  return least;
}

std::size_t method_for(std::span<const MethodInfo> methods, const Batch& batch) {
  const u64 points = batch.work.form() == Form::kNone ? 0 : batch.work.form_rows.points();
  const MethodInfo* best = nullptr;
  for (const MethodInfo& each : methods) {
    const bool takes = each.takes == batch.work.kind() && points <= each.most_points;
    if (takes &&
        (batch.method.empty() ? !best || each.most_points < best->most_points : each.name == batch.method))
      best = &each;
  }
  if (best == nullptr) throw std::invalid_argument("the work does not suit the method " + batch.method);
  return best - methods.data();
}

u32 sieve_limit_for(const Batch& batch, u32 fitted, u32 greatest) {
  const u32 wanted = std::min(batch.sieve_limit != 0 ? batch.sieve_limit : fitted, greatest);
  const u128 limit = std::min<u128>(wanted, batch.number.candidate(batch.work.least_k()) - 1);
  return limit < kMinSieveLimit ? 0 : static_cast<u32>(limit);
}

}  // namespace mfaktd
