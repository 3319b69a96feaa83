#include "symmetrise.hpp"

#include <utility>

namespace umtkit {
namespace {

constexpr std::pair<int, int> kNeighbours[] = {{0, -1},  {-1, 0}, {0, 1},  {1, 0},
                                               {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};

std::vector<Word> symmetrise_pair(Words forward, Words backward) {
  const int sources = static_cast<int>(backward.size()), targets = static_cast<int>(forward.size());
  std::vector<char> linked(std::size_t(sources) * targets), source_used(sources), target_used(targets);
  const auto link = [&](int i, int j) { linked[i * targets + j] = source_used[i] = target_used[j] = true; };

  for (int j = 0; j < targets; ++j)
    if (forward[j] >= 0 && backward[forward[j]] == j) link(forward[j], j);

  for (bool grew = true; std::exchange(grew, false);) {
    for (int j = 0; j < targets; ++j) {
      for (int i = 0; i < sources; ++i) {
        if (!linked[i * targets + j]) continue;
        for (const auto& [di, dj] : kNeighbours) {
          const int ni = i + di, nj = j + dj;
          if (ni < 0 || ni >= sources || nj < 0 || nj >= targets) continue;
          if ((forward[nj] == ni || backward[ni] == nj) && !(source_used[ni] && target_used[nj])) {
            link(ni, nj);
            grew = true;
          }
        }
      }
    }
  }

  for (int j = 0; j < targets; ++j)
    if (forward[j] >= 0 && !source_used[forward[j]] && !target_used[j]) link(forward[j], j);
  for (int i = 0; i < sources; ++i)
    if (backward[i] >= 0 && !source_used[i] && !target_used[backward[i]]) link(i, backward[i]);

  std::vector<Word> links;
  for (int i = 0; i < sources; ++i)
    for (int j = 0; j < targets; ++j)
      if (linked[i * targets + j]) links.insert(links.end(), {i, j});
  return links;
}

}  // namespace

Ragged symmetrise(RaggedView forward, RaggedView backward) {
  Ragged links;
  for (std::size_t s = 0; s < forward.size(); ++s) links.push_back(symmetrise_pair(forward[s], backward[s]));
  return links;
}

}  // namespace umtkit
