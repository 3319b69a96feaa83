#include "ngrams.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>

namespace umtkit {

Ngrams extend_ngrams(RaggedView text, std::span<const std::int32_t> shorter, std::size_t count) {
  if (text.values.size() > std::size_t(std::numeric_limits<std::int32_t>::max()))
    throw std::invalid_argument("there are too many tokens to count in memory");
  const auto for_each_end = [&](const auto& visit) {
    for (std::size_t row = 0; row < text.size(); ++row)
      for (auto at = text.offsets[row] + 1; at < text.offsets[row + 1]; ++at)
        if (shorter[at - 1] >= 0) visit(shorter[at - 1], static_cast<std::int32_t>(at));
  };
  HugeVector<std::int32_t> next(count + 1);
  for_each_end([&](std::int32_t prefix, std::int32_t) { ++next[prefix + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  HugeVector<std::uint64_t> ends(next.back());  // pack(last word, position), grouped by prefix
  for_each_end(
      [&](std::int32_t prefix, std::int32_t at) { ends[next[prefix]++] = pack(text.values[at], at); });

  Ngrams ngrams;
  ngrams.ending_at.assign(text.values.size(), -1);
  // Pages that are reserved and never written take no memory.
  for (auto* column : {&ngrams.prefix, &ngrams.suffix, &ngrams.word, &ngrams.count})
    column->reserve(ends.size());
  std::int32_t begin = 0;
  for (std::size_t prefix = 0; prefix < count; begin = next[prefix++]) {
    std::sort(ends.begin() + begin, ends.begin() + next[prefix]);
    for (std::int32_t at = begin; at < next[prefix]; ++at) {
      const auto word = static_cast<Word>(ends[at] >> 32), place = static_cast<std::int32_t>(ends[at]);
      if (at == begin || word != ngrams.word.back()) {
        ngrams.prefix.push_back(static_cast<std::int32_t>(prefix));
        ngrams.suffix.push_back(place);
        ngrams.word.push_back(word);
        ngrams.count.push_back(0);
      }
      ++ngrams.count.back();
      ends[at] = pack(static_cast<std::int32_t>(ngrams.word.size()) - 1, place);
    }
  }
  // These are separate loops, so that the processor can overlap their cache misses.
  for (std::uint64_t end : ends)
    ngrams.ending_at[static_cast<std::uint32_t>(end)] = static_cast<std::int32_t>(end >> 32);
  for (std::int32_t& place : ngrams.suffix) place = shorter[place];
  return ngrams;
}

std::vector<std::int32_t> find_keys(const KeyIndex& index, std::span<const std::int64_t> keys) {
  std::vector<std::int32_t> numbers(keys.size());
  for (std::size_t at = 0; at < keys.size(); ++at) {
    const std::int32_t place = index.places.find(keys[at]);
    numbers[at] = place == Interner::kMissing ? -1 : index.first + place;
  }
  return numbers;
}

}  // namespace umtkit
