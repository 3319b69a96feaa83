// BLEU on token ids, for tuning. Reported scores are sacreBLEU's, not these.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "hashing.hpp"

namespace umtkit {

struct BleuStatistics {
  static constexpr int kOrder = 4;

  std::array<std::int32_t, kOrder> matches{}, totals{};
  std::int32_t reference_length = 0;

  void add(const BleuStatistics& other, int sign = 1) {
    for (int n = 0; n < kOrder; ++n) {
      matches[n] += sign * other.matches[n];
      totals[n] += sign * other.totals[n];
    }
    reference_length += sign * other.reference_length;
  }

  // BLEU from 0 to 1. Orders without a match count 1/2, 1/4, ... of a match, so a weak system can be tuned.
  double bleu() const {
    if (matches[0] == 0) return 0;
    double product = 1, part = 1;
    for (int n = 0; n < kOrder; ++n) {
      if (matches[n] == 0) part /= 2;
      product *= (matches[n] ? matches[n] : part) / std::max(totals[n], 1);
    }
    const double brevity =
        totals[0] < reference_length ? std::exp(1 - double(reference_length) / totals[0]) : 1;
    return brevity * std::sqrt(std::sqrt(product));
  }
};

class BleuReference {
 public:
  explicit BleuReference(Words words) : length_(static_cast<std::int32_t>(words.size())) {
    for (std::size_t start = 0; start < words.size(); ++start) {
      std::uint64_t hash = 0;
      for (Word word : longest_at(words, start)) {
        const std::size_t id = ngrams_.intern(hash = combine(hash, word));
        if (id == counts_.size()) counts_.push_back(0);
        ++counts_[id];
      }
    }
  }

  BleuStatistics compare(Words words) const {
    BleuStatistics statistics;
    statistics.reference_length = length_;
    for (int n = 0; n < BleuStatistics::kOrder; ++n)
      statistics.totals[n] = std::max(0, int(words.size()) - n);
    std::vector<std::int32_t> unmatched = counts_;
    for (std::size_t start = 0; start < words.size(); ++start) {
      std::uint64_t hash = 0;
      int n = 0;
      for (Word word : longest_at(words, start)) {
        const std::int32_t id = ngrams_.find(hash = combine(hash, word));
        if (id == Interner::kMissing) break;
        statistics.matches[n] += unmatched[id] > 0;
        --unmatched[id];
        ++n;
      }
    }
    return statistics;
  }

 private:
  static Words longest_at(Words words, std::size_t start) {
    return words.subspan(start, std::min<std::size_t>(BleuStatistics::kOrder, words.size() - start));
  }

  std::int32_t length_;
  Interner ngrams_;
  std::vector<std::int32_t> counts_;
};

}  // namespace umtkit
