// The host's side of each arithmetic in kernels/: its range, its chain of squarings, and its residues.
#pragma once

#include <span>
#include <string_view>

#include "engine/engine.h"
#include "engine/ladder.h"
#include "engine/opencl/runtime/records.h"

namespace mfaktd::opencl {

struct Arithmetic {
  KernelInfo info;
  std::string_view file;
  std::string options;
  // Issue slots a squaring, counting 4 for a wide multiply and 2 for a double operation. It sets the sieve's
  // depth, and scales a timing to the other arithmetics of its file.
  int cost = 0;
  bool needs_doubles = false;
  // For candidates of at least `bits` bits.
  Ladder (*ladder)(const Arithmetic& self, u64 exponent, int bits) = nullptr;
  int shift = 0;         // each squaring divides by 2^shift
  int first_shift = 0;   // the first power is divided by 2^first_shift
  int last_shift = 0;    // the chain ends on 2^last_shift times what the window test looks at
  bool inverse = false;  // the chain ends on 2^-p
  bool doubled = false;  // x is doubled before it is squared, and the window test sees twice the residue
  bool has_short_reach =
      false;        // the window test looks only near 0 and +-q, so a wide window must be widened further
  int top_bit = 0;  // the window test and a sample's high part start at this bit

  static constexpr u64 kAboveEveryTop = u64{1} << 62;

  // The kernel's window, at most kAboveEveryTop: it takes in every residue of this one.
  [[nodiscard]] u64 coarse_window(u128 window, u128 least_q) const;
  // In [0, q).
  [[nodiscard]] u128 residue(const RawSample& sample, u128 q) const;
};

// The integer family first, and within a family the cheaper first.
std::span<const Arithmetic> arithmetics();

// Throws std::invalid_argument if there is none of that name.
const Arithmetic& arithmetic_named(std::string_view name);

}  // namespace mfaktd::opencl
