// The prior of IBM Model 2 in Dyer, Chahuneau and Smith (2013). Target position j of m is aligned to source
// position i of n with a weight of exp(-tension * |i / n - j / m|).
#pragma once

#include <cmath>
#include <map>

#include "ragged.hpp"

namespace umtkit {

class DiagonalPrior {
 public:
  // The weights of one target position. Without the absolute value, a weight is a factor of i times a factor
  // of j. So the tables grow with the longest sentence, and stay in the processor's cache.
  class Row {
   public:
    float distance(std::size_t i) const { return std::abs(place_[i] - own_place_); }
    float weight(std::size_t i) const {
      const float before = rising_[i] * own_falling_, after = falling_[i] * own_rising_;
      return before < after ? before : after;
    }

   private:
    friend DiagonalPrior;
    const float *place_, *rising_, *falling_;
    float own_place_, own_rising_, own_falling_;
  };

  // Positions up to this far after the end of a sentence may be read. Their weight is 0.
  static constexpr std::size_t kPadding = 16;

  DiagonalPrior(RaggedView source, RaggedView target);

  Row row(std::size_t n, std::size_t m, std::size_t j) const {
    Row row;
    const std::size_t source = first_[n], target = first_[m] + j;
    row.place_ = &place_[source], row.rising_ = &rising_[source], row.falling_ = &falling_[source];
    row.own_place_ = place_[target], row.own_rising_ = rising_[target], row.own_falling_ = falling_[target];
    return row;
  }

  // Moves the tension to where the prior's mean distance from the diagonal is the observed one.
  void fit(double observed_distance);

 private:
  struct Moments {
    double mean = 0, variance = 0;
  };

  void set_tension(double tension);
  Moments distances() const;

  std::map<std::pair<std::size_t, std::size_t>, std::size_t> sentences_;  // how many have these two lengths
  std::vector<std::size_t> lengths_;                                      // those that occur, on either side
  std::vector<std::size_t> first_;               // where a length's positions start in the next three
  std::vector<float> place_, rising_, falling_;  // i / n, exp(tension * i / n) and its inverse
  double tension_ = 0;
};

}  // namespace umtkit
