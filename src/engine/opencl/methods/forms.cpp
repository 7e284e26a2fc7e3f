#include "engine/opencl/methods/forms.h"

namespace mfaktd::opencl {

cl::Buffer conic_buffer(TableMemory::Loan& loan, const Patches& patches) {
  const u64 p = patches.number().exponent;
  const FormShape shape = shape_of(patches.form(), patches.number().kind);
  const u128 one = montgomery_one(p);
  forms::Conic conic{.p = p,
                     .over_p = invert_word(p),
                     .one = static_cast<u64>(one),
                     .scaled_d = static_cast<u64>(one * one % p * one * shape.d % p),
                     .infinity = patches.infinity(),
                     .corner_x = patches.corner().x,
                     .corner_y = patches.corner().y,
                     .coset_bits = static_cast<u32>(shape.cosets.size() - 1),
                     .x_modulus = static_cast<u32>(shape.x_modulus)};
  for (size_t i = 0; i < shape.cosets.size(); ++i)
    conic.cosets |= static_cast<u32>(shape.cosets[i].x | shape.cosets[i].y << 8) << 16 * i;
  return loan.upload(std::vector{conic});
}

FormLaunch FormBuffers::launch_on(const FormRows& rows, const cl::Buffer& conic) const {
  const u128 least = rows.number.candidate(rows.least_k);
  const u128 greatest = rows.number.candidate(rows.greatest_k);
  const Point step = rows.by_orbits ? Point() : rows.patches().step();
  FormLaunch form{.step_x = step.x,
                  .step_y = step.y,
                  .least_low = static_cast<u64>(least),
                  .greatest_low = static_cast<u64>(greatest),
                  .least_high = static_cast<u32>(least >> 64),
                  .greatest_high = static_cast<u32>(greatest >> 64),
                  .d = static_cast<u32>(shape_of(rows.form, rows.number.kind).d),
                  .columns = rows.row_length(),
                  .sparse_length = length_of<forms::SparsePrime>(sparse.records),
                  .patterns_length = length_of<forms::Pattern>(patterns),
                  .pattern_words_length = length_of(pattern_words),
                  .conics_length = length_of<forms::Conic>(conic)};
  std::ranges::copy(sparse.ends, form.sparse_ends);
  return form;
}

Number number_near(u64 exponent) {
  Number number{exponent | 1};
  while (!is_prime(number.exponent)) number.exponent += 2;
  return number;
}

// The octic form stands for the most classes. Most of its points lie outside the ring, and cost little.
Batch form_trial(const Stage& level, double count) {
  const Patches patches(level.number, Form::kOctic, level.hi);
  const auto rows = static_cast<u64>(2 * count / patches.columns()) + 1;
  return {.number = level.number, .work = {.form_rows = FormRows::of(patches, {0, rows})}};
}

}  // namespace mfaktd::opencl
