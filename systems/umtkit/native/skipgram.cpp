#include "skipgram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hashing.hpp"
#include "parallel.hpp"

namespace umtkit {
namespace {

constexpr int kLanes = 8;
constexpr std::size_t kGroup = 4;  // targets, or blocks, that are worked on together

using Lanes = float __attribute__((vector_size(kLanes * sizeof(float))));
using Group = float __attribute__((vector_size(kGroup * sizeof(float))));

// Vectors are padded with zeros to whole blocks, so that no loop has a scalar tail.
struct alignas(sizeof(Lanes)) Block {
  Lanes lanes = {};
};

// The sums of the lanes of four blocks.
inline Group totals(const Block (&sums)[kGroup]) {
  Group h[kGroup];
  for (std::size_t i = 0; i < kGroup; ++i) {
    const Lanes& s = sums[i].lanes;
    h[i] = Group{s[0], s[1], s[2], s[3]} + Group{s[4], s[5], s[6], s[7]};
  }
  const Group a = Group{h[0][0], h[1][0], h[0][1], h[1][1]} + Group{h[0][2], h[1][2], h[0][3], h[1][3]};
  const Group b = Group{h[2][0], h[3][0], h[2][1], h[3][1]} + Group{h[2][2], h[3][2], h[2][3], h[3][3]};
  return Group{a[0], a[1], b[0], b[1]} + Group{a[2], a[3], b[2], b[3]};
}

// exp(-x) as (1 - x / 256)^256, which moves the sigmoid by under 0.001.
inline Group sigmoid(Group x) {
  const Group limit = Group{} + 12;
  x = x < limit ? x : limit;
  x = x > -limit ? x : -limit;
  Group power = 1 - x / 256;
  for (int i = 0; i < 8; ++i) power *= power;
  return 1 / (1 + power);
}

// Words repeated in proportion to their weight, so that a draw is one look-up.
std::vector<Word> noise_table(std::span<const float> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double size = 50.0 * weights.size();
  std::vector<Word> table;
  double sum = 0;
  for (std::size_t word = 0; word < weights.size(); ++word) {
    sum += weights[word];
    table.resize(std::lround(sum / total * size), static_cast<Word>(word));
  }
  return table;
}

struct Model {
  RaggedView text;
  MatrixView<const Word> ngrams;
  std::span<const float> keep;
  SkipgramSettings settings;
  std::vector<Word> noise;
  std::size_t blocks;
  std::vector<Block> inputs, outputs;
};

class Worker {
 public:
  Worker(Model& model, int thread)
      : model_(model),
        random_(combine(model.settings.seed, thread)),
        gradients_(model.settings.negatives + kGroup) {}

  void learn_sentence(std::size_t sentence, float rate) {
    const Words words = model_.text.values;
    kept_.clear();
    for (auto at = model_.text.offsets[sentence]; at < model_.text.offsets[sentence + 1]; ++at)
      if (survives(words[at])) kept_.push_back(at);

    const int count = static_cast<int>(kept_.size());
    for (int centre = 0; centre < count; ++centre) {
      const int window = 1 + static_cast<int>(random_.below(model_.settings.window));
      const int first = std::max(0, centre - window), last = std::min(count - 1, centre + window);
      draw_targets(words[kept_[centre]]);
      for (int other = first; other <= last; ++other)
        if (other != centre) update<true>(words[kept_[other]], rate);

      for (std::int64_t extra = 1; extra <= std::int64_t(model_.ngrams.columns); ++extra) {
        const auto learn_ngram = [&](std::int64_t start) {
          const Word item = model_.ngrams[start][extra - 1];
          if (item >= 0 && survives(item)) update<false>(item, rate);
        };
        const std::int64_t earliest = std::max(model_.text.offsets[sentence], kept_[first] - extra);
        for (auto start = earliest; start + extra < kept_[centre]; ++start) learn_ngram(start);
        for (auto start = kept_[centre] + 1; start <= kept_[last]; ++start) learn_ngram(start);
      }
    }
  }

 private:
  bool survives(Word item) { return model_.keep[item] >= 1 || random_.uniform() < model_.keep[item]; }

  // One draw of negatives serves a whole window, which keeps their vectors in the first-level cache.
  void draw_targets(Word word) {
    targets_.assign(1, &model_.outputs[word * model_.blocks]);
    for (int i = 0; i < model_.settings.negatives; ++i) {
      const Word negative = model_.noise[random_.below(model_.noise.size())];
      if (negative != word) targets_.push_back(&model_.outputs[negative * model_.blocks]);
    }
    count_ = targets_.size();
    while (targets_.size() % kGroup) targets_.push_back(targets_[0]);
  }

  // N-grams leave the output vectors alone, so word vectors come out as in plain skip-gram.
  template <bool kUpdateTargets>
  void update(Word item, float rate) {
    const std::size_t blocks = model_.blocks, count = count_;
    Block* const input = &model_.inputs[item * blocks];
    Block* const* const targets = targets_.data();
    float* const gradients = gradients_.data();
    for (std::size_t t = 0; t < count; t += kGroup) {
      Block sums[kGroup];
      for (std::size_t b = 0; b < blocks; ++b)
        for (std::size_t i = 0; i < kGroup; ++i) sums[i].lanes += input[b].lanes * targets[t + i][b].lanes;
      const Group gradient = rate * (Group{t == 0 ? 1.0f : 0.0f} - sigmoid(totals(sums)));
      for (std::size_t i = 0; i < kGroup; ++i) gradients[t + i] = gradient[i];
    }
    for (std::size_t b = 0; b < blocks; b += kGroup) {
      Block before[kGroup], after[kGroup];
      for (std::size_t i = 0; i < kGroup; ++i) before[i].lanes = after[i].lanes = input[b + i].lanes;
      for (std::size_t t = 0; t < count; ++t) {
        const float gradient = gradients[t];
        Block* const target = targets[t] + b;
        for (std::size_t i = 0; i < kGroup; ++i) {
          after[i].lanes += gradient * target[i].lanes;
          if constexpr (kUpdateTargets) target[i].lanes += gradient * before[i].lanes;
        }
      }
      for (std::size_t i = 0; i < kGroup; ++i) input[b + i].lanes = after[i].lanes;
    }
  }

  Model& model_;
  Random random_;
  std::vector<std::int64_t> kept_;
  std::vector<Block*> targets_;  // the word, its negatives, and padding to whole groups
  std::size_t count_ = 0;        // without the padding
  std::vector<float> gradients_;
};

UMTKIT_VECTORISED void train_share(Model& model, int thread) {
  const SkipgramSettings& settings = model.settings;
  const std::size_t begin = model.text.size() * thread / settings.threads;
  const std::size_t end = model.text.size() * (thread + 1) / settings.threads;
  const double tokens = double(model.text.offsets[end] - model.text.offsets[begin]) * settings.epochs + 1;
  Worker worker(model, thread);
  double seen = 0;
  for (int epoch = 0; epoch < settings.epochs; ++epoch) {
    for (std::size_t sentence = begin; sentence < end; ++sentence) {
      worker.learn_sentence(sentence, settings.rate * static_cast<float>(std::max(1e-4, 1 - seen / tokens)));
      seen += model.text[sentence].size();
    }
  }
}

}  // namespace

std::vector<float> train_skipgram(RaggedView text, MatrixView<const Word> ngrams, std::span<const float> keep,
                                  std::span<const float> noise, const SkipgramSettings& settings) {
  const std::size_t items = keep.size(), dimensions = settings.dimensions;
  const std::size_t blocks = (dimensions + kGroup * kLanes - 1) / (kGroup * kLanes) * kGroup;
  Model model{text, ngrams, keep, settings, noise_table(noise), blocks, {}, {}};
  model.inputs.resize(items * blocks);
  model.outputs.resize(noise.size() * blocks);
  const auto lanes = [&](std::size_t item, std::size_t d) -> Lanes& {
    return model.inputs[item * blocks + d / kLanes].lanes;
  };

  Random random(settings.seed);
  for (std::size_t item = 0; item < items; ++item)
    for (std::size_t d = 0; d < dimensions; ++d)
      lanes(item, d)[d % kLanes] = (random.uniform() - 0.5f) / dimensions;

  run_threads(settings.threads, [&](int thread) { train_share(model, thread); });

  std::vector<float> vectors(items * dimensions);
  for (std::size_t item = 0; item < items; ++item)
    for (std::size_t d = 0; d < dimensions; ++d) vectors[item * dimensions + d] = lanes(item, d)[d % kLanes];
  return vectors;
}

}  // namespace umtkit
