#include "align.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "hashing.hpp"

namespace umtkit {
namespace {

constexpr float kNullProbability = 0.08f;
constexpr double kAlpha = 0.01, kFirstTension = 4, kMinTension = 0.1, kMaxTension = 14;
constexpr Word kNull = -1;
constexpr std::size_t kAhead = 64;  // cells, for prefetching

// Uses the recurrence to raise x to at least 6, where the asymptotic series is accurate.
double digamma(double x) {
  double shift = 0;
  for (; x < 6; ++x) shift -= 1 / x;
  const double r = 1 / (x * x);
  return shift + std::log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r / 252));
}

// The position prior that all sentence pairs with the same two lengths share. Each target position has a row.
struct Shape {
  std::size_t sources = 0, targets = 0, sentences = 0;
  std::vector<float> distance, prior;

  Shape(std::size_t n, std::size_t m) : sources(n), targets(m), prior(n * m) {
    for (std::size_t j = 1; j <= m; ++j)
      for (std::size_t i = 1; i <= n; ++i) distance.push_back(std::abs(float(i) / n - float(j) / m));
  }
};

class Aligner {
 public:
  // Word pairs are numbered once here, so that EM needs no hash look-up.
  Aligner(RaggedView source, RaggedView target, std::span<std::int32_t> cells) : cells_(cells) {
    Interner pairs;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> shape_ids;
    auto cell = cells.begin();
    const auto add_cell = [&](Word given, Word word) {
      *cell++ = pairs.intern(pack(given, word));
      if (given_.size() < std::size_t(pairs.size())) given_.push_back(given + 1);
    };
    for (std::size_t s = 0; s < source.size(); ++s) {
      const auto [shape, added] = shape_ids.try_emplace({source[s].size(), target[s].size()}, shapes_.size());
      if (added) shapes_.emplace_back(source[s].size(), target[s].size());
      ++shapes_[shape->second].sentences;
      shape_of_.push_back(shape->second);
      if (std::size_t(cells.end() - cell) < (source[s].size() + 1) * target[s].size())
        throw std::invalid_argument("there are too few cells for this text");
      for (const Word& word : target[s]) {
        const Word next = &word == &target.values.back() ? word : (&word)[1];
        add_cell(kNull, word);
        for (Word given : source[s]) {
          pairs.prefetch(pack(given, next));
          add_cell(given, word);
        }
      }
    }
    parameters_.resize(given_.size());
    set_tension(kFirstTension);
  }

  void iterate(bool refit_tension) {
    double distance = 0, mass = 0;
    for_each_word([&](const std::int32_t* cells, std::span<const float> joint, const float* distances) {
      float total = 0;
      for (float value : joint) total += value;
      const float scale = 1 / total;
      parameters_[cells[0]].count += joint[0] * scale;
      float expected = 0;
      for (std::size_t i = 1; i < joint.size(); ++i) {
        parameters_[cells[i]].count += joint[i] * scale;
        expected += joint[i] * distances[i - 1];
      }
      distance += expected * scale;
      mass += 1 - joint[0] * scale;
    });
    maximise();
    if (refit_tension && mass > 0) fit_tension(distance / mass);
  }

  std::vector<std::int32_t> viterbi() const {
    std::vector<std::int32_t> links;
    for_each_word([&](const std::int32_t*, std::span<const float> joint, const float*) {
      const auto best = std::max_element(joint.begin(), joint.end());
      links.push_back(static_cast<std::int32_t>(best - joint.begin()) - 1);
    });
    return links;
  }

 private:
  struct Parameter {
    double count = 0;
    float probability = 1;
  };

  // Visits each target word's joint probability with the null word and then with each source word.
  template <class Visit>
  void for_each_word(const Visit& visit) const {
    std::vector<float> joint;
    const std::int32_t* cells = cells_.data();
    for (std::size_t id : shape_of_) {
      const Shape& shape = shapes_[id];
      joint.resize(shape.sources + 1);
      for (std::size_t j = 0; j < shape.targets; ++j, cells += joint.size()) {
        const float* prior = shape.prior.data() + j * shape.sources;
        joint[0] = kNullProbability * parameters_[cells[0]].probability;
        const std::size_t ahead = cells + joint.size() + kAhead <= cells_.data() + cells_.size() ? kAhead : 0;
        for (std::size_t i = 1; i < joint.size(); ++i) {
          __builtin_prefetch(&parameters_[cells[i + ahead]]);
          joint[i] = prior[i - 1] * parameters_[cells[i]].probability;
        }
        visit(cells, joint, shape.distance.data() + j * shape.sources);
      }
    }
  }

  // Variational Bayes under a sparse Dirichlet prior. The floor keeps products out of the denormal range.
  void maximise() {
    std::vector<double> totals(given_.empty() ? 0 : *std::max_element(given_.begin(), given_.end()) + 1);
    for (std::size_t p = 0; p < given_.size(); ++p) totals[given_[p]] += parameters_[p].count + kAlpha;
    for (double& total : totals) total = total > 0 ? digamma(total) : 0;
    for (std::size_t p = 0; p < given_.size(); ++p) {
      const double log_prob = digamma(parameters_[p].count + kAlpha) - totals[given_[p]];
      parameters_[p] = {0, static_cast<float>(std::exp(std::max(log_prob, -60.0)))};
    }
  }

  // Sets the priors, and returns the mean and variance of the distance from the diagonal under them.
  std::pair<double, double> set_tension(double tension) {
    double mean = 0, variance = 0, words = 0;
    for (Shape& shape : shapes_) {
      for (std::size_t row = 0; row < shape.prior.size(); row += shape.sources) {
        float total = 0, first = 0, second = 0;
        for (std::size_t at = row; at < row + shape.sources; ++at) {
          const float d = shape.distance[at], weight = std::exp(-float(tension) * d);
          shape.prior[at] = weight;
          total += weight;
          first += weight * d;
          second += weight * d * d;
        }
        for (std::size_t at = row; at < row + shape.sources; ++at)
          shape.prior[at] *= (1 - kNullProbability) / total;
        mean += shape.sentences * first / total;
        variance += shape.sentences * (second / total - first * first / (total * total));
        words += shape.sentences;
      }
    }
    tension_ = tension;
    return {mean / words, variance / words};
  }

  // The likelihood peaks where the prior's mean distance equals the observed one. Newton's method finds that.
  void fit_tension(double observed) {
    double next = tension_;
    for (int step = 0; step < 3; ++step) {
      const auto [mean, variance] = set_tension(next);
      if (variance < 1e-9) return;
      next = std::clamp(next + (mean - observed) / variance, kMinTension, kMaxTension);
    }
  }

  std::span<const std::int32_t> cells_;
  std::vector<std::int32_t> given_;
  HugeVector<Parameter> parameters_;
  std::vector<Shape> shapes_;
  std::vector<std::size_t> shape_of_;
  double tension_ = 0;
};

}  // namespace

std::vector<std::int32_t> align(RaggedView source, RaggedView target, int iterations,
                                std::span<std::int32_t> cells) {
  Aligner aligner(source, target, cells);
  // The last iteration is the Viterbi pass. The first uses only the prior, so it cannot estimate the tension.
  for (int iteration = 1; iteration < iterations; ++iteration) aligner.iterate(iteration > 1);
  return aligner.viterbi();
}

}  // namespace umtkit
