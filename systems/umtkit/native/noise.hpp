// The distribution of skip-gram's negative samples.
#pragma once

#include <numeric>

#include "hashing.hpp"

namespace umtkit {

// Draws words in proportion to their weights, by Walker's alias method: a draw takes one of many equally
// likely bins, and then one of the bin's two words.
class Noise {
 public:
  Noise(std::span<const float> weights, Random random) : bins_(weights.size()) {
    std::vector<Word> words(weights.size());
    std::iota(words.begin(), words.end(), 0);
    for (std::uint32_t at = 1; at < words.size(); ++at) std::swap(words[at], words[random.below(at + 1)]);

    const double mean = std::accumulate(weights.begin(), weights.end(), 0.0) / weights.size();
    std::vector<double> left(weights.begin(), weights.end());
    std::vector<Word> light, heavy;
    for (Word word : words) (left[word] < mean ? light : heavy).push_back(word);
    auto bin = bins_.begin();
    while (!light.empty() && !heavy.empty()) {
      const Word word = light.back(), other = heavy.back();
      light.pop_back();
      *bin++ = {static_cast<std::uint32_t>(left[word] / mean * 0xffffffffu), word, other};
      left[other] -= mean - left[word];
      if (left[other] < mean) {
        heavy.pop_back();
        light.push_back(other);
      }
    }
    for (Word word : light.empty() ? heavy : light) *bin++ = {0, word, word};
  }

  // One of `count` equal parts of the distribution. A word's bins are adjacent, so the parts are random sets
  // of words that overlap only at their edges.
  struct Part {
    std::uint64_t start = 0, size = ~std::uint64_t{0};

    static Part of(std::uint64_t number, std::uint64_t count) {
      const std::uint64_t size = Part().size / count;
      return {number % count * size, size};
    }
  };

  Word draw(Random& random, Part part) const {
    const std::uint64_t bits = random.next();
    const Bin bin = bins_[scale(part.start + scale(bits, part.size), bins_.size())];
    // This chooses between the two without a branch, which would often be mispredicted.
    return bin.other + (static_cast<std::uint32_t>(bits) < bin.share) * (bin.word - bin.other);
  }

 private:
  struct Bin {
    std::uint32_t share = 0;  // of `word`, out of 2^32
    Word word = 0, other = 0;
  };

  std::vector<Bin> bins_;
};

}  // namespace umtkit
