#include "lexical_weights.hpp"

#include <algorithm>
#include <cmath>

namespace umtkit {
namespace {

constexpr Word kNull = -1;

// Calls visit(i, j, f, e) for each link, and then for each unlinked word, with -1 for the other side.
template <class Visit>
void for_each_link(Words source, Words target, Words links, const Visit& visit) {
  std::vector<char> linked(source.size() + target.size());
  for (std::size_t at = 0; at < links.size(); at += 2) {
    const int i = links[at], j = links[at + 1];
    visit(i, j, source[i], target[j]);
    linked[i] = linked[source.size() + j] = true;
  }
  for (int i = 0; i < std::ssize(source); ++i)
    if (!linked[i]) visit(i, -1, source[i], kNull);
  for (int j = 0; j < std::ssize(target); ++j)
    if (!linked[source.size() + j]) visit(-1, j, kNull, target[j]);
}

void add_one(std::vector<std::int64_t>& counts, std::size_t at) {
  if (at >= counts.size()) counts.resize(at + 1);
  ++counts[at];
}

}  // namespace

LexicalWeights::LexicalWeights(RaggedView source, RaggedView target, RaggedView links) {
  for (std::size_t s = 0; s < links.size(); ++s)
    for_each_link(source[s], target[s], links[s], [&](int, int, Word f, Word e) {
      add_one(joint_, pairs_.intern(pack(f, e)));
      add_one(totals_[0], f + 1);
      add_one(totals_[1], e + 1);
    });
}

std::array<std::vector<float>, 2> LexicalWeights::of_words(Words source, Words target, Words links) const {
  std::array weights{std::vector<float>(source.size()), std::vector<float>(target.size())};
  std::array degrees = weights;
  for (std::size_t at = 0; at < links.size(); ++at) ++degrees[at % 2][links[at]];
  for_each_link(source, target, links, [&](int i, int j, Word f, Word e) {
    const double joint = static_cast<double>(joint_[pairs_.find(pack(f, e))]);
    if (i >= 0) weights[0][i] += float(joint / totals_[1][e + 1]) / std::max(degrees[0][i], 1.0f);
    if (j >= 0) weights[1][j] += float(joint / totals_[0][f + 1]) / std::max(degrees[1][j], 1.0f);
  });
  for (std::vector<float>& side : weights)
    for (float& weight : side) weight = std::log(weight);
  return weights;
}

}  // namespace umtkit
