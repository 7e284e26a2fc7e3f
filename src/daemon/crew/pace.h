// How fast a device is, and so how much it is given at a time.
#pragma once

#include <algorithm>

#include "search/integers.h"

namespace mfaktd {

class Pace {
 public:
  static constexpr double kLotSeconds = 0.25;

  void add(u64 candidates, double seconds) {
    // Short lots say little, except that the size is still far off: then forget fast.
    const double kept = seconds < kLotSeconds / 3 ? 0.5 : 0.9;
    candidates_ = candidates_ * kept + static_cast<double>(candidates);
    seconds_ = seconds_ * kept + std::max(seconds, 1e-5);
    most_ = std::clamp(kGrowth * candidates, most_, kLargestLot);
  }

  // Starts again from small lots, but keeps the rate.
  void be_careful() { most_ = kFirstLot; }

  // Candidates a second; 0 until measured.
  [[nodiscard]] double rate() const { return seconds_ > 0 ? candidates_ / seconds_ : 0; }
  [[nodiscard]] double assumed_rate() const { return seconds_ > 0 ? rate() : kFirstLot / kLotSeconds; }

  [[nodiscard]] u64 lot_size() const {
    return static_cast<u64>(
        std::clamp<double>(assumed_rate() * kLotSeconds, kFirstLot, static_cast<double>(most_)));
  }

 private:
  static constexpr u64 kFirstLot = u64{1} << 20;
  static constexpr u64 kLargestLot = u64{1} << 44;
  static constexpr u64 kGrowth = 32;  // the times of small lots are too noisy to leap from

  double candidates_ = 0;
  double seconds_ = 0;
  u64 most_ = kFirstLot;
};

}  // namespace mfaktd
