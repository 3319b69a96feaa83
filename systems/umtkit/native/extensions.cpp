#include "extensions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "parallel.hpp"
#include "softmax.hpp"

namespace umtkit {
namespace {

constexpr std::size_t kBlock = 64;              // logits that are handled at once
constexpr std::size_t kThreadLogits = 500'000;  // Less work does not pay for starting a thread.

inline float to_float(float logit) { return logit; }
inline float to_float(Bfloat16 logit) { return std::bit_cast<float>(std::uint32_t(logit) << 16); }

// Sets `powers` to the numerators of the softmax, and returns its denominator.
template <class Logit>
inline float softmax(std::span<const Logit> logits, float* powers) {
  for (std::size_t at = 0; at < logits.size(); ++at) powers[at] = to_float(logits[at]);
  return exponentiate<kBlock>(powers, logits.size());
}

inline bool any_exceeds(const float* block, float threshold) {
  int found = 0;
  for (std::size_t at = 0; at < kBlock; ++at) found |= block[at] > threshold;
  return found;
}

// The best extensions of one sentence so far. Ties go to the earlier one.
struct Best {
  std::span<float> totals;
  std::span<std::int64_t> places;

  void offer(float total, std::size_t place) {
    if (!(total > totals.back())) return;
    std::size_t at = totals.size() - 1;
    for (; at > 0 && total > totals[at - 1]; --at) totals[at] = totals[at - 1], places[at] = places[at - 1];
    totals[at] = total, places[at] = std::int64_t(place);
  }

  // What an extension of a hypothesis must exceed, if `offset` plus its logarithm is its total.
  float threshold(float offset) const { return std::exp(totals.back() - offset); }
};

template <class Logit>
struct Step {
  const std::vector<MatrixView<const Logit>>& logits;
  MatrixView<const float> scores;
  std::span<const bool> allowed, full;
  std::size_t end;

  void extend(std::size_t sentence, Best best) const {
    const std::size_t symbols = allowed.size(), padded = (symbols + kBlock - 1) / kBlock * kBlock;
    std::vector<float> powers(padded), others(logits.size() > 1 ? padded : 0);
    for (std::size_t hypothesis = 0; hypothesis < scores.columns; ++hypothesis) {
      const float score = scores[sentence][hypothesis];
      if (score <= best.totals.back()) continue;
      // The sum of the models' probabilities is kept as a multiple of 1 / denominator.
      const std::size_t row = sentence * scores.columns + hypothesis;
      const float denominator = softmax(logits[0][row], powers.data());
      for (std::size_t model = 1; model < logits.size(); ++model) {
        const float scale = denominator / softmax(logits[model][row], others.data());
        for (std::size_t at = 0; at < padded; ++at) powers[at] += scale * others[at];
      }
      const float offset = score - std::log(denominator * logits.size());
      const auto offer = [&](std::size_t symbol) {
        best.offer(offset + std::log(powers[symbol]), hypothesis * symbols + symbol);
      };
      if (full[sentence]) {
        offer(end);
        continue;
      }
      float threshold = best.threshold(offset);
      for (std::size_t first = 0; first < symbols; first += kBlock) {
        if (!any_exceeds(&powers[first], threshold)) continue;
        for (std::size_t symbol = first; symbol < std::min(first + kBlock, symbols); ++symbol) {
          if (!(powers[symbol] > threshold && allowed[symbol])) continue;
          offer(symbol);
          threshold = best.threshold(offset);
        }
      }
    }
  }
};

UMTKIT_VECTORISED void extend(const Step<float>& step, std::size_t sentence, Best best) {
  step.extend(sentence, best);
}

UMTKIT_VECTORISED void extend(const Step<Bfloat16>& step, std::size_t sentence, Best best) {
  step.extend(sentence, best);
}

}  // namespace

template <class Logit>
Extensions best_extensions(std::vector<MatrixView<const Logit>> logits, MatrixView<const float> scores,
                           std::span<const bool> allowed, std::span<const bool> full, std::size_t end,
                           std::size_t count, int threads) {
  const std::size_t sentences = scores.rows, rows = sentences * scores.columns;
  const auto fits = [&](const auto& model) { return model.rows == rows && model.columns == allowed.size(); };
  if (logits.empty() || !std::all_of(logits.begin(), logits.end(), fits) || full.size() != sentences)
    throw std::invalid_argument("the shapes of logits, scores, allowed and full do not fit");
  if (!count || end >= allowed.size())
    throw std::invalid_argument("count must be positive, and end a symbol");

  std::vector<float> totals(sentences * count, kMinusInfinity);
  std::vector<std::int64_t> places(sentences * count, std::int64_t(end));
  const Step<Logit> step{logits, scores, allowed, full, end};
  const std::size_t work = logits.size() * rows * allowed.size();
  const std::size_t parts = std::clamp<std::size_t>(work / kThreadLogits, 1, std::max(threads, 1));
  run_threads(int(parts), [&](int part) {
    for (std::size_t at = sentences * part / parts; at < sentences * (part + 1) / parts; ++at)
      extend(step, at, {{&totals[at * count], count}, {&places[at * count], count}});
  });
  return {std::move(totals), std::move(places)};
}

template Extensions best_extensions(std::vector<MatrixView<const float>>, MatrixView<const float>,
                                    std::span<const bool>, std::span<const bool>, std::size_t, std::size_t,
                                    int);
template Extensions best_extensions(std::vector<MatrixView<const Bfloat16>>, MatrixView<const float>,
                                    std::span<const bool>, std::span<const bool>, std::size_t, std::size_t,
                                    int);

}  // namespace umtkit
