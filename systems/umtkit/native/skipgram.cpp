#include "skipgram.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "lanes.hpp"
#include "noise.hpp"
#include "parallel.hpp"

namespace umtkit {
namespace {

template <std::size_t kLanes>
struct SkipgramModel {
  RaggedView text;
  MatrixView<const Word> ngrams;
  std::span<const float> keep;
  SkipgramSettings settings;
  Noise noise;
  std::size_t blocks;
  HugeVector<Block<kLanes>> inputs, outputs;
  alignas(64) std::atomic<std::size_t> next_batch = 0;  // counted over all epochs
};

// A window is one small batch (Ji et al. 2016): all its items against the centre and one draw of negatives.
template <std::size_t kLanes>
class Worker {
 public:
  using Block = umtkit::Block<kLanes>;

  Worker(SkipgramModel<kLanes>& model, int thread)
      : model_(model),
        random_(combine(model.settings.seed, thread)),
        negatives_(model.settings.negatives),
        targets_(1 + negatives_.size() + kGroup),
        copies_(2 * model.settings.window * model.blocks) {
    for (std::size_t at = 0; at < copies_.size(); at += model.blocks) old_.push_back(&copies_[at]);
    for (std::size_t extra = 0; extra <= model.ngrams.columns; ++extra)
      orders_.push_back({Random(combine(combine(model.settings.seed, thread), extra)), {}, {}, {}});
    draw_negatives();
  }

  void draw_from(Noise::Part part) { noise_part_ = part; }

  void learn_sentence(std::size_t sentence, float rate) {
    const std::size_t begin = model_.text.offsets[sentence];
    const Words words = model_.text[sentence];
    subsample(orders_[0], words.size(), [&](std::size_t at) { return words[at]; });
    for (std::size_t extra = 1; extra < orders_.size(); ++extra)
      subsample(orders_[extra], words.size(),
                [&](std::size_t at) { return model_.ngrams[begin + at][extra - 1]; });
    const std::vector<int>& places = orders_[0].places;
    const int count = orders_[0].before[words.size()];
    for (int word = 0; word < count; ++word) prefetch(output(words[places[word]]));
    if (inputs_.size() < words.size() * orders_.size() + kRows)
      inputs_.resize(words.size() * orders_.size() + kRows);

    for (int centre = 0; centre < count; ++centre) {
      const int window = 1 + static_cast<int>(random_.below(model_.settings.window));
      const int first = places[std::max(0, centre - window)], here = places[centre];
      const int last = places[std::min(count - 1, centre + window)];
      std::size_t items = 0, unigrams = 0;
      for (int extra = 0; extra < std::ssize(orders_); ++extra) {
        const Order& order = orders_[extra];
        const auto take = [&](int from, int to) {
          for (int i = order.before[std::max(0, from)]; i < order.before[std::max(0, to)]; ++i)
            inputs_[items++] = order.vectors[i];
        };
        take(first - extra, here - extra);
        take(here + 1, last + 1);
        if (extra == 0) unigrams = items;
      }
      if (items) update(items, unigrams, choose_targets(words[here]), rate);
    }
  }

 private:
  static constexpr std::size_t kRows = kLanes / kGroup;

  // The items of one length that survive subsampling, in a sentence.
  struct Order {
    Random random;
    std::vector<int> places;
    std::vector<Block*> vectors;
    std::vector<int> before;  // how many start before each place
  };

  template <class ItemAt>
  void subsample(Order& order, std::size_t length, const ItemAt& item_at) {
    if (order.before.size() <= length) {
      order.places.resize(length);
      order.vectors.resize(length);
      order.before.resize(length + 1);
    }
    int count = 0;
    for (std::size_t at = 0; at < length; ++at) {
      const Word found = item_at(at), item = std::max(found, 0);
      order.places[count] = static_cast<int>(at);
      order.vectors[count] = &model_.inputs[item * model_.blocks];
      count += (found >= 0) & (order.random.uniform() < model_.keep[item]);
      order.before[at + 1] = count;
    }
    for (int i = 0; i < count; ++i) prefetch(order.vectors[i]);
  }

  Block* output(Word word) const { return &model_.outputs[word * model_.blocks]; }

  void prefetch(const Block* vector) const {
    for (std::size_t b = 0; b < model_.blocks; b += 64 / sizeof(Block)) prefetch_at<2>(vector + b);
  }

  // Negatives are drawn one window early, so that their vectors can be prefetched.
  void draw_negatives() {
    for (Block*& negative : negatives_) negative = output(model_.noise.draw(random_, noise_part_));
    for (const Block* negative : negatives_) prefetch(negative);
  }

  std::size_t choose_targets(Word word) {
    std::size_t count = 1;
    targets_[0] = output(word);
    for (Block* negative : negatives_) {
      targets_[count] = negative;
      count += negative != targets_[0];  // A negative that equals the centre word is overwritten.
    }
    std::fill_n(&targets_[count], kGroup, targets_[0]);
    draw_negatives();
    return count;
  }

  void update(std::size_t items, std::size_t unigrams, std::size_t targets, float rate) {
    const std::size_t blocks = model_.blocks, stride = (targets + kGroup - 1) / kGroup * kGroup;
    const std::size_t tiles = (items + kRows - 1) / kRows * stride / kGroup;
    std::fill_n(&inputs_[items], kRows, inputs_[0]);
    if (gradients_.size() < tiles) gradients_.resize(tiles);
    float* const gradients = reinterpret_cast<float*>(gradients_.data());  // a row for each item
    for (std::size_t item = 0; item < items; item += kRows) {
      for (std::size_t target = 0; target < targets; target += kGroup) {
        Block tile;
        dot_products(&inputs_[item], &targets_[target], blocks, tile);
        for (std::size_t row = 0; row < kRows; ++row)
          std::memcpy(gradients + (item + row) * stride + target,
                      reinterpret_cast<const float*>(&tile) + row * kGroup, kGroup * sizeof(float));
      }
    }
    // The targets are updated with the old inputs. With the new ones, they would grow without bound.
    for (std::size_t item = 0; item < unigrams; ++item)
      for (std::size_t b = 0; b < blocks; ++b) old_[item][b].lanes = inputs_[item][b].lanes;
    for (Block& tile : std::span(gradients_).first(tiles)) {
      apply_sigmoid(tile);
      tile.lanes *= -rate;
    }
    for (std::size_t item = 0; item < items; ++item) gradients[item * stride] += rate;
    for (std::size_t item = 0; item < items; ++item)
      add_rows(inputs_[item], targets_.data(), targets, gradients + item * stride, 1, blocks);
    // N-grams do not update the output vectors, so the word vectors equal those of plain skip-gram.
    for (std::size_t target = 0; target < targets; ++target)
      add_rows(targets_[target], old_.data(), unigrams, gradients + target, stride, blocks);
  }

  SkipgramModel<kLanes>& model_;
  Random random_;
  Noise::Part noise_part_;
  std::vector<Order> orders_;
  std::vector<Block*> negatives_;
  std::vector<Block*> inputs_;   // the window's words, its n-grams, and padding to a whole tile
  std::vector<Block*> targets_;  // the centre, its negatives, and padding to a whole tile
  std::vector<Block> copies_;
  std::vector<Block*> old_;  // in `copies_`
  std::vector<Block> gradients_;
};

// A vector that two cores write moves between their caches each time, and most writes are to negatives. So
// the threads draw them from different halves of the noise, and swap after every few sentences. Smaller parts
// would harm the vectors on a machine where some of the threads have to wait.
template <std::size_t kLanes>
void learn_share(SkipgramModel<kLanes>& model, int thread) {
  constexpr std::size_t kBatch = 32, kBatchesInTurn = 16;
  const SkipgramSettings& settings = model.settings;
  const RaggedView text = model.text;
  const std::size_t batches = (text.size() + kBatch - 1) / kBatch;
  const double tokens = text.values.size(), all_tokens = tokens * settings.epochs + 1;
  Worker<kLanes> worker(model, thread);
  for (std::size_t batch; (batch = model.next_batch++) < batches * settings.epochs;) {
    worker.draw_from(Noise::Part::of(batch / kBatchesInTurn + thread, std::min(settings.threads, 2)));
    const std::size_t epoch = batch / batches, first = batch % batches * kBatch;
    for (std::size_t sentence = first; sentence < std::min(first + kBatch, text.size()); ++sentence) {
      const double seen = epoch * tokens + text.offsets[sentence];
      worker.learn_sentence(sentence,
                            settings.rate * static_cast<float>(std::max(1e-4, 1 - seen / all_tokens)));
    }
  }
}

UMTKIT_VECTORISED void train_share(SkipgramModel<8>& model, int thread) { learn_share(model, thread); }
#ifdef UMTKIT_AVX512
UMTKIT_AVX512 void train_share(SkipgramModel<16>& model, int thread) { learn_share(model, thread); }
#endif

template <std::size_t kLanes>
std::vector<float> train(RaggedView text, MatrixView<const Word> ngrams, std::span<const float> keep,
                         std::span<const float> noise, const SkipgramSettings& settings) {
  const std::size_t items = keep.size(), dimensions = settings.dimensions;
  const std::size_t blocks = (dimensions + kLanes - 1) / kLanes;
  SkipgramModel<kLanes> model{text,   ngrams, keep, settings, Noise(noise, Random(~settings.seed)),
                              blocks, {},     {}};
  model.inputs.resize(items * blocks);
  model.outputs.resize(noise.size() * blocks);
  const auto lanes = [&](std::size_t item, std::size_t d) -> auto& {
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

}  // namespace

std::vector<float> train_skipgram(RaggedView text, MatrixView<const Word> ngrams, std::span<const float> keep,
                                  std::span<const float> noise, const SkipgramSettings& settings) {
#ifdef UMTKIT_AVX512
  if (__builtin_cpu_supports("x86-64-v4")) return train<16>(text, ngrams, keep, noise, settings);
#endif
  return train<8>(text, ngrams, keep, noise, settings);
}

}  // namespace umtkit
