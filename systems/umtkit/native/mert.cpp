#include "mert.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <stdexcept>

#include "parallel.hpp"

namespace umtkit {
namespace {

// A line is never the highest if a flatter line and a steeper one both start above it. Few lines remain.
// Every line is written and only some are counted, since a branch would be mispredicted.
std::span<const Slope> undominated(std::span<const Slope> rising, const double* heights,
                                   std::vector<Slope>& kept) {
  constexpr double kLowest = -std::numeric_limits<double>::infinity();
  if (kept.size() <= rising.size()) kept.resize(rising.size() + 1);
  std::size_t count = 0, peak = 0;
  double highest = kLowest;
  for (std::size_t at = 0; at < rising.size(); ++at) {
    const double height = heights[rising[at].candidate];
    const bool higher = height > highest;
    kept[count] = rising[at];
    count += higher;
    peak += higher * (at - peak);
    highest = std::max(highest, height);
  }
  const std::size_t until_peak = count;
  highest = kLowest;
  for (std::size_t at = rising.size() - 1; at > peak; --at) {
    const double height = heights[rising[at].candidate];
    kept[count] = rising[at];
    count += height >= highest;
    highest = std::max(highest, height);
  }
  std::reverse(kept.begin() + until_peak, kept.begin() + count);
  return std::span(kept).first(count);
}

UMTKIT_VECTORISED void add_multiple(std::span<double> scores, double weight, const float* values) {
  for (std::size_t c = 0; c < scores.size(); ++c) scores[c] += weight * values[c];
}

template <class T>
void prefetch(const std::vector<T>& values) {
  for (std::size_t at = 0; at < values.size(); at += 64 / sizeof(T)) prefetch_at(&values[at]);
}

}  // namespace

template <class Objective>
CandidatePool<Objective>::CandidatePool(RaggedView references, std::size_t features, Objective objective)
    : features_(features), objective_(objective) {
  for (std::size_t s = 0; s < references.size(); ++s) {
    List& list = lists_.emplace_back(List{BleuReference(references[s]), {}, {}, {}, {}});
    list.values.resize(features);
    list.sorted.resize(features);
  }
}

template <class Objective>
std::size_t CandidatePool<Objective>::add(Words sentence, RaggedView words, MatrixView<const float> features,
                                          const Measure& measure) {
  if (features.columns != features_)
    throw std::invalid_argument("the candidates have the wrong number of features");
  std::size_t added = 0;
  for (std::size_t row = 0; row < sentence.size(); ++row) {
    List& list = lists_.at(sentence[row]);
    std::uint64_t hash = hash_words(words[row]);
    for (float value : features[row]) hash = combine(hash, std::bit_cast<std::uint32_t>(value));
    if (std::size_t(list.seen.intern(hash)) < list.statistics.size()) continue;
    list.statistics.push_back(measure(row, list.reference));
    for (std::size_t f = 0; f < features_; ++f) list.values[f].push_back(features[row][f]);
    ++added;
  }
  // Along an axis a candidate's slope is its feature value, so one sort serves every line search.
  for (List& list : lists_) {
    for (std::size_t f = 0; f < features_; ++f) {
      std::vector<Slope>& order = list.sorted[f];
      const auto lower = [](const Slope& a, const Slope& b) { return a.value < b.value; };
      const std::size_t old = order.size();
      for (std::size_t c = old; c < list.statistics.size(); ++c)
        order.push_back({list.values[f][c], static_cast<std::int32_t>(c)});
      std::stable_sort(order.begin() + old, order.end(), lower);
      std::inplace_merge(order.begin(), order.begin() + old, order.end(), lower);
    }
  }
  return added;
}

template <class Objective>
auto CandidatePool<Objective>::score(std::span<const float> weights) const -> Scores {
  if (weights.size() != features_) throw std::invalid_argument("there must be one weight for each feature");
  Scores scores;
  for (const List& list : lists_) {
    if (list.statistics.empty()) throw std::invalid_argument("every sentence needs a candidate");
    std::vector<double>& row = scores.emplace_back(list.statistics.size());
    for (std::size_t f = 0; f < features_; ++f) add_multiple(row, weights[f], list.values[f].data());
  }
  return scores;
}

template <class Objective>
double CandidatePool<Objective>::value(std::span<const float> weights) const {
  return value_of(score(weights));
}

template <class Objective>
double CandidatePool<Objective>::value_of(const Scores& scores) const {
  Statistics total;
  for (std::size_t s = 0; s < lists_.size(); ++s)
    total.add(lists_[s].statistics[std::max_element(scores[s].begin(), scores[s].end()) - scores[s].begin()]);
  return objective_(total);
}

// As the weight moves, each candidate's score is a line, and the best ones form the upper envelope.
template <class Objective>
auto CandidatePool<Objective>::search_line(const Scores& scores, std::size_t feature) const -> Move {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNarrowest = 1e-5;  // A float weight cannot reliably hit a narrower interval.
  constexpr double kOvershoot = 0.1;   // how far to go into an unbounded interval
  struct Line {
    double slope, height, from;
    const Statistics* statistics;
  };
  struct Change {
    double step;
    const Statistics *before, *after;
  };
  std::vector<Line> envelope;
  std::vector<Change> changes;
  std::vector<Slope> kept;
  std::vector<const Statistics*> flattest;
  for (std::size_t s = 0; s < lists_.size(); ++s) {
    const List& list = lists_[s];
    envelope.clear();
    if (s + 1 < lists_.size()) {
      prefetch(lists_[s + 1].sorted[feature]);
      prefetch(scores[s + 1]);
    }
    for (const auto [slope, c] : undominated(list.sorted[feature], scores[s].data(), kept)) {
      Line line{slope, scores[s][c], -kInfinity, &list.statistics[c]};
      if (!envelope.empty() && envelope.back().slope == line.slope) {
        if (envelope.back().height >= line.height) continue;
        envelope.pop_back();
      }
      for (; !envelope.empty(); envelope.pop_back()) {
        const Line& top = envelope.back();
        line.from = (top.height - line.height) / (line.slope - top.slope);
        if (line.from > top.from) break;
      }
      envelope.push_back(line);
    }
    for (const Line& line : envelope) prefetch_at(line.statistics);
    flattest.push_back(envelope[0].statistics);
    for (std::size_t i = 1; i < envelope.size(); ++i)
      changes.push_back({envelope[i].from, envelope[i - 1].statistics, envelope[i].statistics});
  }
  Statistics total;
  for (const Statistics* statistics : flattest) total.add(*statistics);
  if (changes.empty()) return {0, objective_(total)};

  std::sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) { return a.step < b.step; });
  Move best{changes[0].step - kOvershoot, objective_(total)};
  for (std::size_t i = 0; i < changes.size(); ++i) {
    total.add(*changes[i].before, -1);
    total.add(*changes[i].after);
    const double low = changes[i].step,
                 high = i + 1 < changes.size() ? changes[i + 1].step : low + 2 * kOvershoot;
    if (high - low < kNarrowest) continue;
    const Move move{(low + high) / 2, objective_(total)};
    if (move.value > best.value || (move.value == best.value && std::abs(move.step) < std::abs(best.step)))
      best = move;
  }
  return best;
}

template <class Objective>
std::pair<std::vector<float>, double> CandidatePool<Objective>::optimise(std::span<const float> start) const {
  constexpr double kMinGain = 1e-4;
  std::vector<float> weights(start.begin(), start.end());
  Scores scores = score(weights);
  double best = value_of(scores);
  for (std::size_t f = 0, idle = 0; idle < features_; f = (f + 1) % features_, ++idle) {
    const Move move = search_line(scores, f);
    if (move.value < best + kMinGain) continue;
    best = move.value;
    idle = 0;
    weights[f] += static_cast<float>(move.step);
    for (std::size_t s = 0; s < lists_.size(); ++s)
      add_multiple(scores[s], move.step, lists_[s].values[f].data());
  }
  return {weights, best};
}

template class CandidatePool<BleuObjective>;
template class CandidatePool<RoundTripObjective>;

}  // namespace umtkit
