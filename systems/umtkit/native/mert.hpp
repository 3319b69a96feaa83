// Minimum error rate training's inner loop: exact line search over n-best lists (Och 2003).
#pragma once

#include <functional>
#include <utility>

#include "objectives.hpp"

namespace umtkit {

// A candidate's value of one feature, which is the slope of its score along that feature's axis.
struct Slope {
  float value;
  std::int32_t candidate;
};

template <class Objective>
class CandidatePool {
 public:
  using Statistics = typename Objective::Statistics;
  using Measure = std::function<Statistics(std::size_t row, const BleuReference&)>;

  CandidatePool(RaggedView references, std::size_t features, Objective objective = {});

  // Merges candidates into the lists of their sentences, and returns how many were new.
  std::size_t add(Words sentence, RaggedView words, MatrixView<const float> features, const Measure& measure);

  // The objective's value for the candidates that these weights prefer.
  double value(std::span<const float> weights) const;

  // Runs line searches along one axis at a time until none helps. Returns the weights and their value.
  std::pair<std::vector<float>, double> optimise(std::span<const float> start) const;

 private:
  struct List {
    BleuReference reference;
    Interner seen;
    std::vector<Statistics> statistics;
    std::vector<std::vector<float>> values;  // [feature][candidate]
    std::vector<std::vector<Slope>> sorted;  // for each feature, the candidates by rising value
  };
  using Scores = std::vector<std::vector<double>>;  // [sentence][candidate]
  struct Move {
    double step, value;
  };

  Scores score(std::span<const float> weights) const;
  double value_of(const Scores& scores) const;
  Move search_line(const Scores& scores, std::size_t feature) const;

  std::size_t features_;
  Objective objective_;
  std::vector<List> lists_;
};

}  // namespace umtkit
