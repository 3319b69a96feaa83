#include "phrase_table.hpp"

#include <algorithm>

#include "hashing.hpp"

namespace umtkit {

// Interpolation search. Hashes are uniform, so it reads about log log n keys.
std::int64_t PhraseTableView::find(std::uint64_t key) const {
  std::size_t low = 0, high = keys.size();
  std::uint64_t least = 0, most = ~std::uint64_t{0};
  while (low < high) {
    const double share = double(key - least) / (double(most - least) + 1);
    const std::size_t at = std::min(high - 1, low + static_cast<std::size_t>(share * (high - low)));
    if (keys[at] == key) return static_cast<std::int64_t>(at);
    if (keys[at] < key) {
      low = at + 1;
      least = keys[at];
    } else {
      high = at;
      most = keys[at];
    }
  }
  return kMissing;
}

void PhraseTableView::prefetch(std::uint64_t key, int step) const {
  if (keys.empty()) return;
  const std::size_t at = scale(key, keys.size());
  if (step == 0) return prefetch_at(&keys[at]);
  const std::int64_t second = at + (at - static_cast<std::int64_t>(scale(keys[at], keys.size())));
  for (std::int64_t near = second - 16; near <= second + 16; near += 8)
    prefetch_at(&keys[std::clamp<std::int64_t>(near, 0, std::ssize(keys) - 1)]);
}

std::vector<std::uint64_t> hash_rows(RaggedView rows) {
  std::vector<std::uint64_t> hashes(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) hashes[row] = hash_words(rows[row]);
  return hashes;
}

std::vector<std::int64_t> find_entries(PhraseTableView table, RaggedView sources, RaggedView targets) {
  std::vector<std::int64_t> entries(sources.size(), PhraseTableView::kMissing);
  for (std::size_t pair = 0; pair < sources.size(); ++pair) {
    const std::int64_t row = table.find(hash_words(sources[pair]));
    if (row == PhraseTableView::kMissing) continue;
    const Words wanted = targets[pair];
    for (auto entry = table.first[row]; entry < table.first[row + 1] && entries[pair] < 0; ++entry) {
      const Words target = table.targets[entry];
      if (std::equal(target.begin(), target.end(), wanted.begin(), wanted.end())) entries[pair] = entry;
    }
  }
  return entries;
}

}  // namespace umtkit
