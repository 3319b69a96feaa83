#include "lexical_weights.hpp"

#include <cmath>

#include "hashing.hpp"

namespace umtkit {
namespace {

constexpr Word kNull = -1;

class Counter {
 public:
  void add(std::uint64_t key) {
    const std::size_t id = ids_.intern(key);
    if (id == counts_.size()) counts_.push_back(0);
    ++counts_[id];
  }
  double operator[](std::uint64_t key) const { return counts_[ids_.find(key)]; }

 private:
  Interner ids_;
  std::vector<std::int64_t> counts_;
};

}  // namespace

std::vector<float> lexical_weights(RaggedView predicted, RaggedView given, RaggedView links, int side) {
  std::vector<std::int32_t> degree(predicted.values.size());
  const auto for_each_link = [&](const auto& visit) {
    for (std::size_t s = 0; s < links.size(); ++s)
      for (std::size_t at = 0; at < links[s].size(); at += 2)
        visit(predicted.offsets[s] + links[s][at + side], given.offsets[s] + links[s][at + 1 - side]);
  };

  Counter joint, marginal;
  const auto count = [&](Word word, Word other) { joint.add(pack(word, other)), marginal.add(other); };
  const auto w = [&](Word word, Word other) { return float(joint[pack(word, other)] / marginal[other]); };
  std::vector<bool> given_linked(given.values.size());
  for_each_link([&](std::size_t token, std::size_t other) {
    count(predicted.values[token], given.values[other]);
    ++degree[token];
    given_linked[other] = true;
  });
  for (std::size_t token = 0; token < degree.size(); ++token)
    if (degree[token] == 0) count(predicted.values[token], kNull);
  for (std::size_t other = 0; other < given_linked.size(); ++other)
    if (!given_linked[other]) count(kNull, given.values[other]);

  std::vector<float> weights(degree.size());
  for_each_link([&](std::size_t token, std::size_t other) {
    weights[token] += w(predicted.values[token], given.values[other]) / degree[token];
  });
  for (std::size_t token = 0; token < degree.size(); ++token)
    weights[token] = std::log(degree[token] ? weights[token] : w(predicted.values[token], kNull));
  return weights;
}

}  // namespace umtkit
