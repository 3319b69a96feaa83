// Phrase-based beam search (Koehn 2004), with or without cube pruning (Huang and Chiang 2007).
#pragma once

#include "continuations.hpp"
#include "recent_outcomes.hpp"
#include "stack.hpp"
#include "tournament.hpp"

namespace umtkit {

struct SearchSettings {
  std::size_t options;    // kept for each source phrase
  std::size_t stack;      // hypotheses kept for each number of covered words
  float beam;             // how far below the best of its stack a hypothesis may be
  int distortion_limit;   // at most Coverage::kWindow
  std::size_t pop_limit;  // cube pruning's pops for each stack; 0 tries every expansion
};

class Search {
 public:
  Search(const Model& model, const SearchSettings& settings, bool keep_alternatives);

  // Returns the complete hypotheses, which are part of graph(). Both are valid until the next call.
  std::span<const Hypothesis> run(Words sentence);
  const Graph& graph() const { return graph_; }

 private:
  // Hypotheses that share coverage and last position, times the options of one span that they may take next.
  struct Cube {
    std::int32_t first, hypotheses;
    std::span<const Option> options;
    std::int32_t start, end;
    Coverage coverage;
    float distortion, future;
  };
  struct Expansion {
    float rank, score;
    NgramModel::State lm;
    std::int32_t cube, hypothesis, option;
  };

  std::vector<Cube>& waiting_for(int covered) { return waiting_[covered & (waiting_.size() - 1)]; }
  void add_cubes(std::int32_t first, std::int32_t hypotheses, int covered);
  Expansion expand(std::span<const Cube> cubes, int cube, int hypothesis, int option, Outcome outcome) const;
  void offer(std::span<const Cube> cubes, const Expansion& expansion);
  void score(std::span<const Cube> cubes, std::span<Expansion> expansions);
  void expand_all(std::span<const Cube> cubes);
  void expand_best(std::span<const Cube> cubes);

  const Model& model_;
  SearchSettings settings_;
  float lm_weight_, distortion_weight_;
  OptionCache cache_;
  Chart chart_;
  Continuations continuations_;
  RecentOutcomes recent_;
  Stack stack_;
  Graph graph_;
  int length_ = 0;
  std::vector<std::vector<Cube>> waiting_;  // a ring buffer, indexed by the number of covered words
  std::vector<Expansion> queue_;
  std::vector<RecentOutcomes::Query> queries_;
  std::vector<std::size_t> free_;  // places in `queue_`
  Tournament best_;                // finds the best entry of `queue_`
};

}  // namespace umtkit
