#include "search/patches.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "search/residues.h"

namespace mfaktd {
namespace {

// The n in [0, kModulus p) that is `residue` modulo p and `wanted` modulo a divisor of 24. There p = 1 / p.
template <u64 kModulus>
i64 lift(u64 residue, u64 p, u64 wanted) {
  return static_cast<i64>(residue + p * ((wanted + (kModulus - 1) * residue) * (p % kModulus) % kModulus));
}

// A row's density of primes over the mean. A prime l with s roots divides s / l of a row's values, or 1 / l
// if it divides y. Primes above 100 change the weight by under 1%.
double row_weight(Form form, Point step, i64 y) {
  double weight = 1;
  for (const i64 l :
       {3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97}) {
    if (step.x % l == 0) continue;
    const i64 roots = l % (form == Form::kOctic ? 4 : 3) == 1 ? 2 : 0;
    weight *= static_cast<double>(l * (l - (y % l == 0 ? 1 : roots))) /
              static_cast<double>((l - 1) * (l + 1 - roots));
  }
  return weight;
}

// The signed area of a disc between the heights 0 and y.
double disc_area_to(double y, double radius) {
  const double sine = std::clamp(y / radius, -1.0, 1.0);
  return radius * radius * (std::asin(sine) + sine * std::sqrt(1 - sine * sine));
}

}  // namespace

// The conic's point number t is (1 - D t^2, 2t) / (1 + D t^2), for t up to (p - 1) / 2; -t is its mirror
// image. That leaves out (-1, 0), which takes the place of the t whose denominator is 0, or else comes last.
Patches::Patches(const Number& number, Form form, int bits)
    : number_(number), form_(form), bits_(bits), shape_(shape_of(form, number.kind)) {
  const u64 p = number.exponent;
  step_ = {shape_.x_modulus * static_cast<i64>(p), 2 * static_cast<i64>(p)};
  columns_ = static_cast<u32>(2 * (floor_sqrt(power_of_two(bits)) / step_.x + 1));
  rows_ = static_cast<u32>(2 * (floor_sqrt(power_of_two(bits) / shape_.d) / step_.y + 1));
  infinity_ = conic_points_ = (p + 1) / 2;
  if (const auto root = root_of_minus_d(form, p)) {
    const u64 pole = Residues(p).invert(static_cast<i64>(*root));
    infinity_ = std::min(pole, p - pole);
  } else {
    ++conic_points_;
  }
}

std::vector<Point> Patches::origins(u64 first, u64 count) const {
  const auto p = static_cast<i64>(number_.exponent);
  const Residues residues(p);
  const u64 cosets = shape_.cosets.size();
  const u64 first_t = first / cosets;
  std::vector<i64> denominators(divide_up(first + count, cosets) - first_t);
  const i64 d = shape_.d % p;
  for (size_t i = 0; i < denominators.size(); ++i) {
    const auto t = static_cast<i64>(first_t + i);
    denominators[i] =
        first_t + i == infinity_ ? 1 : residues.wrap(1 + residues.multiply(residues.multiply(t, t), d));
  }
  const std::vector<i64> quotients = residues.divide_by_all(2, denominators);

  const Point least = corner();
  std::vector<Point> result;
  result.reserve(cosets * quotients.size());
  for (size_t i = 0; i < quotients.size(); ++i) {
    const i64 twice = first_t + i == infinity_ ? 0 : quotients[i];
    const Point point{residues.wrap(twice - 1), residues.multiply(twice, static_cast<i64>(first_t + i))};
    for (const Point coset : shape_.cosets) {
      const i64 x = form_ == Form::kOctic ? lift<8>(point.x, p, coset.x) : lift<12>(point.x, p, coset.x);
      result.push_back({least.x + x, least.y + point.y + ((point.y ^ coset.y) & 1) * p});
    }
  }
  result.erase(result.begin(), result.begin() + static_cast<i64>(first % cosets));
  result.resize(count);
  return result;
}

std::vector<Block> Patches::blocks(Interval rows) const {
  std::vector<Block> result;
  while (rows.begin < rows.end) {
    Block block{static_cast<u64>(rows.begin / rows_), 1, static_cast<u32>(rows.begin % rows_)};
    block.end_row = static_cast<u32>(std::min<u128>(rows_, block.first_row + rows.size()));
    if (block.end_row - block.first_row == rows_) block.patches = static_cast<u64>(rows.size() / rows_);
    rows.begin += u128{block.patches} * (block.end_row - block.first_row);
    result.push_back(block);
  }
  return result;
}

std::optional<u128> Patches::locate(u128 q) const {
  const u64 p = number_.exponent;
  const auto found = q % p == 1 && bit_length(q) == bits_ ? represent(form_, q) : std::nullopt;
  if (!found) return std::nullopt;
  const Residues residues(p);
  for (size_t coset = 0; coset < shape_.cosets.size(); ++coset) {
    for (const i64 x : {found->x, -found->x}) {
      if ((x - shape_.cosets[coset].x) % shape_.x_modulus != 0 || found->y % 2 != shape_.cosets[coset].y)
        continue;
      const i64 run = residues.reduce(x + 1);
      const u64 t = run == 0 ? infinity_ : residues.multiply(residues.reduce(found->y), residues.invert(run));
      const bool flipped = run != 0 && t > p / 2;
      const u64 patch = (flipped ? p - t : t) * shape_.cosets.size() + coset;
      return u128{patch} * rows_ + ((flipped ? -found->y : found->y) - corner().y) / step_.y;
    }
  }
  return std::nullopt;
}

double Patches::expected_primes(Interval rows) const {
  const u64 cosets = shape_.cosets.size();
  double sum = 0;
  for (const Block& block : blocks(rows)) {
    if (block.patches == 1) {
      const i64 y = origins(block.first_patch, 1)[0].y;
      sum += primes_in_rows(y + step_.y * block.first_row, block.end_row - block.first_row);
      continue;
    }
    auto patches = static_cast<double>(block.patches);
    for (const u64 t : {u64{0}, infinity_}) {
      for (u64 patch = t * cosets; patch < (t + 1) * cosets; ++patch) {
        if (patch >= block.first_patch && patch < block.first_patch + block.patches) patches -= 0.5;
      }
    }
    sum += patches * primes_between(-HUGE_VAL, HUGE_VAL);
  }
  return sum;
}

// Rows differ: for D = 64, one whose y is a multiple of 3 has a third fewer primes than the others. That
// evens out to 0.3% over 128 rows, and fewer are weighed one by one.
double Patches::primes_in_rows(i64 first_y, u32 rows) const {
  constexpr u32 kEvenRows = 128;
  const auto step = static_cast<double>(step_.y);
  if (rows >= kEvenRows) {
    const double floor = first_y % static_cast<i64>(number_.exponent) == 0 ? 0 : -HUGE_VAL;
    const double low = static_cast<double>(first_y) - step / 2;
    return primes_between(std::max(low, floor), std::max(low + rows * step, floor));
  }
  constexpr double kThinness = 64;  // a thin strip gives the row's own length, even at the ring's top
  double sum = 0;
  for (i64 y = first_y; y < first_y + step_.y * rows; y += step_.y) {
    if (is_mirrored(y)) continue;
    const double low = static_cast<double>(y) - step / kThinness / 2;
    sum += kThinness * primes_between(low, low + step / kThinness) * row_weight(form_, step_, y);
  }
  return sum;
}

// With the axes x and y sqrt(D), the values up to q fill a disc of area pi q. Primes are spread evenly over
// its angles and over the patches, of which two conic points' count half. 1 / ln q is taken for constant in
// each of four rings.
double Patches::primes_between(double low_y, double high_y) const {
  constexpr int kRings = 4;
  const double scale = std::sqrt(shape_.d);
  const auto area = [&](double q) {
    return disc_area_to(high_y * scale, std::sqrt(q)) - disc_area_to(low_y * scale, std::sqrt(q));
  };
  const double width = std::ldexp(1.0 / kRings, bits_ - 1);
  double sum = 0;
  for (int ring = kRings; ring < 2 * kRings; ++ring) {
    sum += (area((ring + 1) * width) - area(ring * width)) / std::log((ring + 0.5) * width);
  }
  const auto patches = static_cast<double>(count() - shape_.cosets.size());
  return sum / std::numbers::pi / patches / shape_.primes_in_one / static_cast<double>(number_.exponent - 1);
}

}  // namespace mfaktd
