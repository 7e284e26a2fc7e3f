#include "search/orbits.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <deque>
#include <numbers>
#include <span>

#include "search/residues.h"

namespace mfaktd {
namespace {

using Plane = std::complex<double>;

// Where a point lies in a plane in which the norm is the squared length.
Plane in_plane(Point point, bool is_cubic) {
  const auto x = static_cast<double>(point.x);
  const auto y = static_cast<double>(point.y);
  return is_cubic ? Plane(x + y / 2, y * std::numbers::sqrt3 / 2) : Plane(x, y);
}

// The product with the least unit, which turns the plane by 90 or 60 degrees.
Point turned(Point point, bool is_cubic) { return {-point.y, point.x + (is_cubic ? point.y : 0)}; }

// The point (x, y) of x^2 + D y^2 has this norm.
Point from_form(Point point, bool is_cubic) {
  return is_cubic ? Point{point.x - 3 * point.y, 6 * point.y} : Point{point.x, 8 * point.y};
}

// Whether some turn takes the point to one of the form's cosets.
bool is_wanted(Point point, const FormShape& shape, bool is_cubic) {
  const i64 y_unit = is_cubic ? 6 : 8;
  for (int turn = 0; turn < (is_cubic ? 6 : 4); ++turn, point = turned(point, is_cubic)) {
    for (const Point coset : shape.cosets) {
      const Point least = from_form(coset, is_cubic);
      const Point gap{point.x - least.x, point.y - least.y};
      if (gap.y % (2 * y_unit) == 0 && (gap.x + (is_cubic ? gap.y / 2 : 0)) % shape.x_modulus == 0)
        return true;
    }
  }
  return false;
}

// Whether the triangle, moved by the offset, may meet the ring. The margin covers the doubles' roundings.
bool meets_ring(const std::array<Plane, 3>& corners, Plane offset, double outer_square) {
  constexpr double kMargin = 0x1p-20;
  double nearest = HUGE_VAL;
  double farthest = 0;
  bool holds_centre = true;
  for (size_t i = 0; i < corners.size(); ++i) {
    const Plane from = corners[i] + offset;
    const Plane side = corners[(i + 1) % corners.size()] - corners[i];
    const Plane to_centre = -from * std::conj(side) / std::norm(side);  // along the side, and to its left
    nearest = std::min(nearest, std::norm(from + std::clamp(to_centre.real(), 0.0, 1.0) * side));
    farthest = std::max(farthest, std::norm(from));
    holds_centre &= to_centre.imag() >= 0;
  }
  return (holds_centre || nearest <= outer_square + kMargin) && farthest >= outer_square / 2 - kMargin;
}

// Points that are spread evenly over a triangle whose first corner is 0.
std::vector<Plane> spread_over(const std::array<Plane, 3>& corners) {
  constexpr int kPoints = 48;
  std::vector<Plane> all;
  for (int i = 0; i < kPoints; ++i) {
    const double across = std::fmod((i + 0.5) * std::numbers::phi, 1);
    all.push_back(std::sqrt((i + 0.5) / kPoints) * ((1 - across) * corners[1] + across * corners[2]));
  }
  return all;
}

}  // namespace

Orbits::Orbits(const Number& number, Form form, int bits) : number_(number), form_(form), bits_(bits) {
  const auto p = static_cast<i64>(number.exponent);
  i64 one = 1;
  while (one % period() != 0) one += p;
  scale_ = std::min(one / period(), p - one / period());
}

std::array<Point, 3> Orbits::corners() const { return {Point(), {period() / 2, 0}, {8, 8}}; }

double Orbits::outer_square() const {
  const auto p = static_cast<double>(number_.exponent);
  return std::ldexp(1, bits_) / p / p;
}

// One point in period() is wanted, and a point stands for an area of 1 or sqrt(3) / 2.
double Orbits::candidates() const {
  return std::numbers::pi * outer_square() / 2 / static_cast<double>(period()) /
         in_plane({0, 1}, is_cubic()).imag();
}

std::shared_ptr<const std::vector<Orbits::Offset>> Orbits::offsets() const {
  constexpr size_t kMostKept = 48;  // both forms of six levels, for a few stages
  using Key = std::tuple<Number, Form, int>;
  using Entry = std::pair<Key, std::shared_ptr<const std::vector<Offset>>>;
  thread_local std::deque<Entry> kept;
  const Key key{number_, form_, bits_};
  if (const auto found = std::ranges::find(kept, key, &Entry::first); found != kept.end())
    return found->second;
  if (kept.size() == kMostKept) kept.pop_back();
  return kept.emplace_front(key, std::make_shared<const std::vector<Offset>>(list_offsets())).second;
}

// An origin is a multiple of the period, and so is no part of what makes a point wanted.
std::vector<Orbits::Offset> Orbits::list_offsets() const {
  std::array<Plane, 3> triangle;
  std::ranges::transform(corners(), triangle.begin(), [&](Point each) { return in_plane(each, is_cubic()); });
  const std::vector<Plane> origins = spread_over(triangle);
  const double outer = outer_square();
  // No coordinate is over 2 / sqrt(3) times its point's length.
  const i64 reach = (static_cast<i64>(1.16 * std::sqrt(outer)) / period() + 2) * period();
  const FormShape shape = shape_of(form_, number_.kind);
  std::vector<Offset> all;
  for (i64 residue = 0; residue < period() * period(); ++residue) {
    const Point first{residue % period(), residue / period()};
    if (!is_wanted(at({}, first), shape, is_cubic())) continue;
    for (Point steps{0, first.y - reach}; steps.y < reach; steps.y += period()) {
      for (steps.x = first.x - reach; steps.x < reach; steps.x += period()) {
        const Plane offset = in_plane(steps, is_cubic());
        if (!meets_ring(triangle, offset, outer)) continue;
        const auto inside = std::ranges::count_if(origins, [&](Plane origin) {
          return std::abs(std::norm(origin + offset) - 0.75 * outer) < 0.25 * outer;
        });
        all.push_back({steps, static_cast<float>(inside) / static_cast<float>(origins.size())});
      }
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Offset::share);
  return all;
}

// The cubic's X and Y are both even or both odd, so an X of the wrong kind is p less, or else p for 0. There
// is no branch, which would be mispredicted.
inline bool Orbits::is_in_triangle(i64 x, i64 y) const {
  const auto p = static_cast<i64>(number_.exponent);
  if (!is_cubic()) return (y <= x) & (2 * x < p);
  return x == 0 ? y % 2 != 0 && 3 * y <= p : (((x ^ y) & 1) == 0) & (3 * y <= x);
}

// Row t is the conic's point (1 - d t^2, 2t) / (1 + d t^2), where d is 1 or 3. The cubic's X and Y are twice
// that. A row whose denominator is 0 is empty.
std::vector<Orbits::Orbit> Orbits::in_rows(u64 first, u64 count) const {
  const Residues residues(number_.exponent);
  const i64 d = is_cubic() ? 3 : 1;
  const auto t = static_cast<i64>(first);
  std::vector<i64> denominators(count);
  u64 pole = count;
  i64 denominator = residues.reduce(1 + d * residues.multiply(t, t));
  i64 rise = residues.reduce(d * (2 * t + 1));
  for (u64 i = 0; i < count; ++i) {
    if (denominator == 0) pole = i;
    denominators[i] = denominator == 0 ? 1 : denominator;
    denominator = residues.wrap(denominator + rise);
    rise = residues.wrap(residues.wrap(rise + d) + d);
  }
  const i64 scale = is_cubic() ? 2 * scale_ : scale_;
  const std::vector<i64> quotients = residues.divide_by_all(residues.wrap(2 * scale), denominators);
  const auto p = static_cast<i64>(number_.exponent);
  const auto point_in = [&](u64 i) {
    const i64 y = residues.multiply(quotients[i], t + static_cast<i64>(i));
    return Point{residues.wrap(quotients[i] - scale), std::min(y, p - y)};
  };
  std::vector<u32> kept(count);
  size_t found = 0;
  for (u32 i = 0; i < count; ++i) {
    const auto [x, y] = point_in(i);
    kept[found] = i;
    found += static_cast<size_t>(is_in_triangle(x, y) & (i != pole));
  }
  std::vector<Orbit> all;
  all.reserve(found);
  for (const u32 i : std::span(kept).first(found)) {
    const auto [x, y] = point_in(i);
    all.push_back({first + i, {period() * (is_cubic() ? ((x == 0 ? p : x) - y) / 2 : x), period() * y}});
  }
  return all;
}

bool Orbits::is_mirrored(Point origin, Point point) const {
  if (!has_mirror(origin)) return false;
  return origin.y == 0 ? point.y <= 0 : origin.x == origin.y ? point.x <= point.y : squared_up(point).x <= 0;
}

std::vector<u64> Orbits::conic_points_of(Point origin) const {
  const Residues residues(number_.exponent);
  const i64 over_y_unit = residues.invert(residues.reduce(from_form({0, 1}, is_cubic()).y));
  std::vector<u64> all;
  for (u32 turn = 0; turn < rows_an_orbit(); ++turn, origin = turned(origin, is_cubic())) {
    const i64 y = residues.multiply(residues.reduce(origin.y), over_y_unit);
    const i64 t =
        residues.multiply(y, residues.invert(residues.reduce(origin.x + (is_cubic() ? 3 * y : 0) + 1)));
    all.push_back(std::min<u64>(t, number_.exponent - t));
  }
  return all;
}

std::optional<u128> Orbits::locate(u128 q) const {
  const u64 p = number_.exponent;
  const auto found = q % p == 1 && bit_length(q) == bits_ ? represent(form_, q) : std::nullopt;
  if (!found) return std::nullopt;
  Point point = from_form(*found, is_cubic());
  if (!is_wanted(point, shape_of(form_, number_.kind), is_cubic())) return std::nullopt;
  const Residues residues(p);
  for (u32 turn = 0; turn < rows_an_orbit(); ++turn, point = turned(point, is_cubic())) {
    const i64 x = residues.multiply(residues.reduce(squared_up(point).x), scale_);
    const i64 y = residues.multiply(residues.reduce(point.y), scale_);
    if (!is_in_triangle(x, std::min<i64>(y, static_cast<i64>(p) - y))) continue;
    const i64 t = residues.multiply(y, residues.invert(residues.reduce(x + (is_cubic() ? 2 : 1) * scale_)));
    return std::min<u64>(t, p - t);
  }
  return std::nullopt;
}

// Primes are spread evenly over the conic, which has p - 1 or p + 1 points. Long work takes the mean count of
// orbits, from which its own differs by 0.9% or less, at one standard deviation.
double Orbits::expected_primes(Interval rows) const {
  constexpr u64 kMostCounted = 1 << 16;
  constexpr int kRings = 4;  // in each, 1 / ln q is taken for constant
  const auto p = static_cast<double>(number_.exponent);
  const double width = std::ldexp(1.0 / kRings, bits_ - 1);
  double primes = 0;
  for (int ring = kRings; ring < 2 * kRings; ++ring) primes += width / std::log((ring + 0.5) * width);
  primes /= shape_of(form_, number_.kind).primes_in_one * (p - 1);
  if (rows.size() > kMostCounted)
    return primes * static_cast<double>(rows.size()) / static_cast<double>(all_rows());
  double orbits = 0;
  for (const Orbit& each : in_rows(static_cast<u64>(rows.begin), static_cast<u64>(rows.size())))
    orbits += has_mirror(each.origin) ? 0.5 : 1;
  return primes * orbits * 2 * rows_an_orbit() / (number_.exponent % rows_an_orbit() == 1 ? p - 1 : p + 1);
}

}  // namespace mfaktd
