#include "align.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "diagonal_prior.hpp"
#include "parallel.hpp"
#include "prefetch.hpp"

namespace umtkit {
namespace {

constexpr float kNullProbability = 0.08f, kAlpha = 0.01f;
constexpr float kMinProbability = 8.8e-27f;  // exp(-60) keeps products out of the denormal range.
constexpr std::size_t kLanes = DiagonalPrior::kPadding;

// exp(digamma(x)), without a branch or a call, so that a loop over it is vectorised. The recurrence raises x
// by 4, where exp(digamma(y + 1/2)) = y + 1 / 24y - 37 / 5760y^3 is accurate.
inline float exp_digamma(float x) {
  const float inverse = 1 / (x + 3.5f);
  const float raised = x + 3.5f + inverse * (1.0f / 24 - 37.0f / 5760 * inverse * inverse);
  const float shift = 1 / x + 1 / (x + 1) + 1 / (x + 2) + 1 / (x + 3);
  // exp(-shift) is the 64th power of a Taylor polynomial. The limit on the shift is below kMinProbability.
  const double t = (shift < 70 ? shift : 70) * (-1.0 / 64);
  double power = 1;
#pragma GCC unroll 10
  for (int k = 10; k > 0; --k) power = 1 + power * t * (1.0 / k);
#pragma GCC unroll 6
  for (int i = 0; i < 6; ++i) power *= power;
  return raised * static_cast<float>(power);
}

inline float sum(const float (&lanes)[kLanes]) {
  float halves[kLanes / 2], quarters[kLanes / 4];
  for (std::size_t l = 0; l < kLanes / 2; ++l) halves[l] = lanes[l] + lanes[l + kLanes / 2];
  for (std::size_t l = 0; l < kLanes / 4; ++l) quarters[l] = halves[l] + halves[l + kLanes / 4];
  return (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
}

// EM takes all the occurrences of one target word together. That word's parameters are then two arrays with
// an element for each source word, so no pair of words is ever looked up in a hash table.
class Aligner {
 public:
  Aligner(RaggedView source, RaggedView target)
      : source_(source), target_(target), prior_(source, target), null_(words_in(source)) {
    if (target.size() > std::numeric_limits<std::uint32_t>::max())
      throw std::invalid_argument("there are too many sentences to align");
    index_occurrences();
    list_pairs();
    probability_.resize(null_ + 1);
    count_.resize(null_ + 1);
    inverse_total_.assign(null_ + 1, 1);
  }

  UMTKIT_VECTORISED void iterate(bool refit_tension) {
    std::vector<double> totals(null_ + 1);
    double distance = 0, mass = 0;
    for (std::size_t word = 0; word + 1 < first_pair_.size(); ++word) {
      for_each_occurrence(word, [&](Occurrence, Words given, const Scores& scores) {
        const float scale = 1 / (scores.null + scores.total);
        count_[null_] += scores.null * scale;
        for (std::size_t i = 0; i < given.size(); ++i) count_[given[i]] += joint_[i] * scale;
        distance += scores.distance * scale;
        mass += scores.total * scale;
      });
      maximise(word, totals);
    }
    for (std::size_t given = 0; given < totals.size(); ++given)
      inverse_total_[given] = 1 / exp_digamma(static_cast<float>(totals[given]));
    if (refit_tension && mass > 0) prior_.fit(distance / mass);
  }

  UMTKIT_VECTORISED std::vector<std::int32_t> viterbi() {
    std::vector<std::int32_t> links(target_.values.size());
    for (std::size_t word = 0; word + 1 < first_pair_.size(); ++word) {
      for_each_occurrence(word, [&](Occurrence at, Words given, const Scores& scores) {
        float highest = scores.null;
        std::int32_t best = -1;
        for (std::int32_t i = 0; i < std::ssize(given); ++i) {
          best = joint_[i] > highest ? i : best;
          highest = std::max(highest, joint_[i]);
        }
        links[target_.offsets[at.sentence] + at.position] = best;
      });
    }
    return links;
  }

 private:
  struct Occurrence {
    std::uint32_t sentence, position;
  };
  // Joint probabilities of a target word, all times one factor. Those with each source word are in `joint_`.
  struct Scores {
    float null, total;  // with the null word, and with all the source words
    float distance;     // the sum of `joint_` times the distance from the diagonal
  };

  static std::size_t words_in(RaggedView text) {
    return text.values.empty() ? 0 : *std::max_element(text.values.begin(), text.values.end()) + 1;
  }

  void index_occurrences() {
    first_occurrence_.resize(words_in(target_) + 1);
    for (Word word : target_.values) ++first_occurrence_[word + 1];
    std::partial_sum(first_occurrence_.begin(), first_occurrence_.end(), first_occurrence_.begin());
    std::vector<std::size_t> next = first_occurrence_;
    occurrences_.resize(target_.values.size());
    std::size_t longest = 0;
    for (std::uint32_t s = 0; s < target_.size(); ++s) {
      longest = std::max(longest, source_[s].size());
      for (std::uint32_t j = 0; j < target_[s].size(); ++j) occurrences_[next[target_[s][j]]++] = {s, j};
    }
    joint_.resize(longest + kLanes);
  }

  // The sentences of later occurrences are prefetched, in two steps.
  Words source_of(std::size_t at) const {
    constexpr std::size_t kAhead = 6;
    if (at + 2 * kAhead < occurrences_.size()) {
      const std::size_t later = occurrences_[at + 2 * kAhead].sentence;
      prefetch_at(&source_.offsets[later]);
      prefetch_at(&target_.offsets[later]);
      const Words words = source_[occurrences_[at + kAhead].sentence];
      prefetch_at(words.data());
      prefetch_at(words.data() + words.size() / 2);
      prefetch_at(words.data() + words.size());
    }
    return source_[occurrences_[at].sentence];
  }

  void list_pairs() {
    std::vector<Word> last_with(null_, -1), found(null_ + 2);
    first_pair_.push_back(0);
    for (Word word = 0; word + 1 < std::ssize(first_occurrence_); ++word) {
      found[0] = static_cast<Word>(null_);
      std::size_t count = first_occurrence_[word] < first_occurrence_[word + 1];
      for (std::size_t at = first_occurrence_[word]; at < first_occurrence_[word + 1]; ++at) {
        for (Word given : source_of(at)) {
          found[count] = given;
          count += last_with[given] != word;
          last_with[given] = word;
        }
      }
      given_.insert(given_.end(), found.begin(), found.begin() + count);
      first_pair_.push_back(given_.size());
    }
    numerator_.assign(given_.size(), 1);
  }

  template <class Visit>
  void for_each_occurrence(std::size_t word, const Visit& visit) {
    for (std::size_t pair = first_pair_[word]; pair < first_pair_[word + 1]; ++pair)
      probability_[given_[pair]] = std::max(numerator_[pair] * inverse_total_[given_[pair]], kMinProbability);
    for (std::size_t at = first_occurrence_[word]; at < first_occurrence_[word + 1]; ++at) {
      const Words given = source_of(at);
      visit(occurrences_[at], given, score(occurrences_[at], given));
    }
  }

  // The prior is not normalised. The null word's probability is scaled to match it.
  Scores score(Occurrence at, Words given) {
    const DiagonalPrior::Row prior = prior_.row(given.size(), target_[at.sentence].size(), at.position);
    float weights[kLanes] = {}, totals[kLanes] = {}, distances[kLanes] = {};
    const float* const probability = probability_.data();
    for (std::size_t first = 0; first < given.size(); first += kLanes) {
      // A run may reach into the next sentence, where its weights are 0. It may not pass the end of the text.
      Word last_words[kLanes];
      const Word* words = given.data() + first;
      if (std::size_t(source_.values.data() + source_.values.size() - words) < kLanes) {
        std::fill(std::copy(words, given.data() + given.size(), last_words), last_words + kLanes, 0);
        words = last_words;
      }
      float* const joint = &joint_[first];
#pragma omp simd
      for (std::size_t l = 0; l < kLanes; ++l) {
        const float weight = prior.weight(first + l), value = weight * probability[words[l]];
        joint[l] = value;
        weights[l] += weight;
        totals[l] += value;
        distances[l] += value * prior.distance(first + l);
      }
    }
    const float null_prior = given.empty() ? 1 : sum(weights) * (kNullProbability / (1 - kNullProbability));
    return {null_prior * probability[null_], sum(totals), sum(distances)};
  }

  // Variational Bayes under a sparse Dirichlet prior: p(word | given) is exp_digamma of the pair's count over
  // exp_digamma of the given word's total.
  void maximise(std::size_t word, std::vector<double>& totals) {
    const std::size_t first = first_pair_[word], last = first_pair_[word + 1];
    float* const numerator = numerator_.data();
    for (std::size_t pair = first; pair < last; ++pair) {
      const double count = std::exchange(count_[given_[pair]], 0) + kAlpha;
      totals[given_[pair]] += count;
      numerator[pair] = static_cast<float>(count);
    }
#pragma omp simd
    for (std::size_t pair = first; pair < last; ++pair) numerator[pair] = exp_digamma(numerator[pair]);
  }

  RaggedView source_, target_;
  DiagonalPrior prior_;
  std::size_t null_;  // the null word's id, after those of the source words
  std::vector<std::size_t> first_occurrence_, first_pair_;  // for each target word
  std::vector<Occurrence> occurrences_;
  std::vector<Word> given_;           // for each pair of words that share a sentence pair
  std::vector<float> numerator_;      // for each such pair
  std::vector<float> inverse_total_;  // for each source word
  std::vector<float> probability_;    // for each source word, with the current target word
  std::vector<double> count_;         // likewise
  std::vector<float> joint_;
};

}  // namespace

std::vector<std::int32_t> align(RaggedView source, RaggedView target, int iterations) {
  if (source.size() != target.size()) throw std::invalid_argument("the two sides must have as many rows");
  Aligner aligner(source, target);
  // The last iteration is the Viterbi pass. The first uses only the prior, so it cannot estimate the tension.
  for (int iteration = 1; iteration < iterations; ++iteration) aligner.iterate(iteration > 1);
  return aligner.viterbi();
}

}  // namespace umtkit
