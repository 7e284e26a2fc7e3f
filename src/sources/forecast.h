// What some jobs are expected to cost and to find. A factor may end a job, so its later stages count only by
// the chance that they are reached.
#pragma once

#include <functional>
#include <map>

#include "files/settings.h"
#include "search/listed_factors.h"

namespace mfaktd {

struct Expectation {
  double jobs = 0;
  double seconds = 0;
  double ghz_days = 0;
  double factors = 0;

  void add(const Expectation& each, double count);
};

struct Forecast {
  std::map<int, Expectation> levels;  // by their upper bit
  Expectation total;
};

// Exponents of one neighbourhood are within 0.3% of each other. Their jobs cost alike, because each way
// to search starts about where it begins to pay.
int neighbourhood_of(u64 exponent);
u64 first_of_next_neighbourhood(u64 exponent);

// Counts jobs by their levels and their neighbourhood, so that millions need only a few forecasts.
class JobTally {
 public:
  struct Group {
    Stage typical;  // its exponent need not be prime
    double count;
  };

  void add(const Stage& job, double count = 1);
  // Those in the job's levels are among what such levels hold on average, and will be no finds.
  void add_known(const Stage& job, const ListedFactors& known);
  void scale_known(double ratio);

  [[nodiscard]] std::vector<Group> groups() const;
  // By their bit length.
  [[nodiscard]] const std::map<int, double>& known() const { return known_; }

 private:
  struct Sums {
    double count = 0;
    double exponents = 0;
  };

  std::map<std::tuple<NumberKind, int, int, int>, Sums> sums_;
  std::map<int, double> known_;
};

class Forecaster {
 public:
  using StageSeconds = std::function<double(const Stage&)>;

  Forecaster(const Settings& settings, StageSeconds seconds)
      : has_stages_(settings.stages), stop_(settings.stop_after_factor), seconds_(std::move(seconds)) {}

  [[nodiscard]] Expectation of(const Stage& job) const;
  [[nodiscard]] Forecast of(const JobTally& jobs) const;

 private:
  void for_each_stage(const Stage& job,
                      const std::function<void(const Stage&, const Expectation&)>& take) const;

  bool has_stages_;
  StopAfterFactor stop_;
  StageSeconds seconds_;
};

}  // namespace mfaktd
