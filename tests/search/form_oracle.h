// Which primes the forms must hold, found with GMP and without the forms.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "search/form.h"
#include "search/gmp.h"
#include "search/stage.h"

namespace mfaktd {

constexpr NumberKind kBothKinds[] = {NumberKind::kMersenne, NumberKind::kWagstaff};
constexpr Form kBothForms[] = {Form::kOctic, Form::kCubic};

// Whether 2, or -2 for a Wagstaff number, is such a power modulo the prime q, which is 1 modulo the power.
inline bool base_is_power(NumberKind kind, u32 power, u128 q) {
  static mpz_class modulus, exponent, residue;
  mpz_import(modulus.get_mpz_t(), 1, 1, sizeof q, 0, 0, &q);
  mpz_tdiv_q_ui(exponent.get_mpz_t(), modulus.get_mpz_t(), power);
  residue = kind == NumberKind::kMersenne ? 2 : -2;
  mpz_powm(residue.get_mpz_t(), residue.get_mpz_t(), exponent.get_mpz_t(), modulus.get_mpz_t());
  return mpz_cmp_ui(residue.get_mpz_t(), 1) == 0;
}

inline bool base_is_square(NumberKind kind, u128 q) {
  return q % 8 == 1 || q % 8 == (kind == NumberKind::kMersenne ? 7 : 3);
}

// How a level that has the forms must search the prime q. Nothing if its power character rules it out.
inline std::optional<Form> due_form(NumberKind kind, u128 q) {
  if (!base_is_square(kind, q)) return std::nullopt;
  if (q % 8 != 1 && q % 3 != 1) return Form::kNone;
  if (!base_is_power(kind, q % 8 == 1 ? 8 : 3, q)) return std::nullopt;
  return q % 8 == 1 ? Form::kOctic : Form::kCubic;
}

// Calls check(number, form, bits, primes) for both kinds and both forms, in each level that ends below this
// k. The primes are all the level's candidates that are prime. Stops at a failure.
void check_each_level(u64 p, u128 end_k, auto check) {
  const Number number{p};
  for (int bits = bit_length(2 * p + 1); number.last_k_below(bits) < end_k; ++bits) {
    std::vector<u128> primes;
    for (u128 k = number.last_k_below(bits - 1) + 1; k <= number.last_k_below(bits); ++k) {
      if (is_prime(number.candidate(k))) primes.push_back(number.candidate(k));
    }
    for (const NumberKind kind : kBothKinds) {
      for (const Form form : kBothForms) {
        SCOPED_TRACE((Stage{{p, kind}, bits - 1, bits}.label()));
        check(Number{p, kind}, form, bits, primes);
        ASSERT_FALSE(testing::Test::HasFailure()) << name_of(form);
      }
    }
  }
}

}  // namespace mfaktd
