// The candidates of one form in one bit level, by the orbits of its conic under the norm's 8 or 12
// symmetries. An orbit has the points of 8 or 6 patches, and one phase of a sieving prime serves them all.
//
// A point (x, y) has the norm x^2 + y^2 for the octic form, and x^2 + xy + y^2 for the cubic. An orbit's
// points are its origin plus p times each of one list of offsets. docs/dev/mathematics.md proves that each
// prime of the form is in exactly one orbit. The numbering of the rows is part of the stored formats.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "search/form.h"
#include "search/intervals.h"

namespace mfaktd {

// Each point of the conic is a row. One row in 4 or 6 stands for an orbit, and the others are empty.
class Orbits {
 public:
  static constexpr int kMostExponentBits = 40;
  static constexpr int kMostSizeBits = 16;  // of N / p^2

  struct Orbit {
    u64 row;
    Point origin;  // in the triangle of corners(), and a multiple of period()

    friend bool operator==(const Orbit&, const Orbit&) = default;
  };

  struct Offset {
    Point steps;
    float share;  // of the orbits in which this point lies in the ring, roughly
  };

  // For N < q < 2N, with 2N = 2^bits. Needs a prime above 3, within the two limits above.
  Orbits(const Number& number, Form form, int bits);

  [[nodiscard]] const Number& number() const { return number_; }
  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] int bits() const { return bits_; }
  [[nodiscard]] bool is_cubic() const { return form_ == Form::kCubic; }
  [[nodiscard]] u128 all_rows() const { return (number_.exponent + 1) / 2; }
  [[nodiscard]] u32 rows_an_orbit() const { return is_cubic() ? 6 : 4; }
  [[nodiscard]] i64 period() const { return is_cubic() ? 24 : 16; }
  // The residue that period() takes to 1 or -1, and that is below p / 2.
  [[nodiscard]] i64 scale() const { return scale_; }
  // The origins' triangle, in units of p.
  [[nodiscard]] std::array<Point, 3> corners() const;
  // The ring's outer radius, squared, in units of p^2.
  [[nodiscard]] double outer_square() const;
  // The mean count of an orbit's points that lie in the ring.
  [[nodiscard]] double candidates() const;

  // The offsets that can be in the ring, the likeliest first. The latest lists are kept.
  [[nodiscard]] std::shared_ptr<const std::vector<Offset>> offsets() const;
  [[nodiscard]] u32 points() const { return static_cast<u32>(offsets()->size()); }
  // The orbits of these rows, for about 10 ns a row. Needs fewer than 2^32.
  [[nodiscard]] std::vector<Orbit> in_rows(u64 first, u64 count) const;

  [[nodiscard]] Point at(Point origin, Point steps) const {
    const auto p = static_cast<i64>(number_.exponent);
    return {origin.x + p * steps.x, origin.y + p * steps.y};
  }
  [[nodiscard]] u128 value(Point point) const {
    return static_cast<u128>(i128{point.x} * point.x +
                             i128{point.y} * (point.y + (is_cubic() ? point.x : 0)));
  }
  // The point's (X, Y), in which the norm is X^2 + Y^2 or (X^2 + 3Y^2) / 4.
  [[nodiscard]] Point squared_up(Point point) const {
    return {is_cubic() ? 2 * point.x + point.y : point.x, point.y};
  }
  // An orbit whose origin is on a side of the triangle is its own mirror image, so only half of it counts.
  [[nodiscard]] bool has_mirror(Point origin) const {
    return origin.y == 0 || origin.x == origin.y ||
           squared_up(origin).x == period() * static_cast<i64>(number_.exponent);
  }
  [[nodiscard]] bool is_mirrored(Point origin, Point point) const;

  // The points of the conic of x^2 + D y^2, as Patches numbers them, whose patches hold the same candidates
  // as the orbit. Needs one with no mirror.
  [[nodiscard]] std::vector<u64> conic_points_of(Point origin) const;

  // The row that holds the prime q, if any.
  [[nodiscard]] std::optional<u128> locate(u128 q) const;
  [[nodiscard]] double expected_primes(Interval rows) const;

 private:
  // Whether an origin has these residues of X and Y, over period(). Needs y <= p / 2.
  [[nodiscard]] bool is_in_triangle(i64 x, i64 y) const;
  [[nodiscard]] std::vector<Offset> list_offsets() const;

  Number number_;
  Form form_;
  int bits_;
  i64 scale_;
};

}  // namespace mfaktd
