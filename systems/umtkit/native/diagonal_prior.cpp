#include "diagonal_prior.hpp"

#include <algorithm>
#include <set>

namespace umtkit {

constexpr double kFirstTension = 4, kMinTension = 0.1, kMaxTension = 14;

DiagonalPrior::DiagonalPrior(RaggedView source, RaggedView target) {
  for (std::size_t s = 0; s < source.size(); ++s) ++sentences_[{source[s].size(), target[s].size()}];
  std::set<std::size_t> lengths{0};
  for (const auto& [both, count] : sentences_) lengths.insert({both.first, both.second});
  lengths_.assign(lengths.begin(), lengths.end());
  first_.resize(lengths_.back() + 1);
  for (std::size_t n : lengths_) {
    first_[n] = place_.size();
    for (std::size_t i = 1; i <= n; ++i) place_.push_back(float(i) / n);
    place_.resize(place_.size() + kPadding);
  }
  rising_.resize(place_.size());
  falling_.resize(place_.size());
  set_tension(kFirstTension);
}

void DiagonalPrior::set_tension(double tension) {
  tension_ = tension;
  for (std::size_t n : lengths_) {
    for (std::size_t at = first_[n]; at < first_[n] + n; ++at) {
      rising_[at] = static_cast<float>(std::exp(tension * place_[at]));
      falling_[at] = 1 / rising_[at];
    }
  }
}

DiagonalPrior::Moments DiagonalPrior::distances() const {
  Moments sums;
  double words = 0;
  for (const auto& [lengths, count] : sentences_) {
    const std::size_t n = lengths.first, m = lengths.second;
    for (std::size_t j = 0; n > 0 && j < m; ++j) {
      const Row prior = row(n, m, j);
      float total = 0, first = 0, second = 0;
#pragma omp simd reduction(+ : total, first, second)
      for (std::size_t i = 0; i < n; ++i) {
        const float weight = prior.weight(i), distance = prior.distance(i);
        total += weight;
        first += weight * distance;
        second += weight * distance * distance;
      }
      sums.mean += count * first / total;
      sums.variance += count * (second / total - first * first / (total * total));
      words += count;
    }
  }
  return {sums.mean / words, sums.variance / words};
}

// The likelihood peaks where the two distances are equal. Newton's method finds that.
void DiagonalPrior::fit(double observed_distance) {
  constexpr int kSteps = 2;
  for (int step = 0; step < kSteps; ++step) {
    const auto [mean, variance] = distances();
    if (variance < 1e-9) return;
    set_tension(std::clamp(tension_ + (mean - observed_distance) / variance, kMinTension, kMaxTension));
  }
}

}  // namespace umtkit
