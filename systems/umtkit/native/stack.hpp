// Hypotheses that cover the same number of source words: their recombination and pruning.
#pragma once

#include "chart.hpp"

namespace umtkit {

struct Hypothesis {
  static constexpr std::int32_t kNone = -1;

  Coverage coverage;
  std::int32_t start = 0, end = 0;  // of the source span translated last
  NgramModel::State lm = NgramModel::kNoContext;
  float score = 0;
  float rank = 0;  // the score with the future cost
  const Option* option = nullptr;
  std::int32_t previous = kNone;     // in the graph
  std::int32_t alternative = kNone;  // in the graph: the next best way into the same state
};

// Every hypothesis that survived, stack after stack. The empty one is first.
using Graph = std::vector<Hypothesis>;

class Stack {
 public:
  Stack(std::size_t size, float beam, bool reordering, bool keep_alternatives)
      : size_(size), beam_(beam), reordering_(reordering), keep_alternatives_(keep_alternatives) {}

  void open();
  bool admits(float rank) const { return rank >= bar_; }
  void add(const Hypothesis& hypothesis);

  // Appends the survivors to the graph, followed by their alternatives, and returns how many survived.
  // Those that share coverage and last position are adjacent, best first.
  std::size_t close(Graph& graph);

 private:
  struct State {
    std::uint32_t begin, end;  // its hypotheses in the pool, best first
  };

  std::partial_ordering compare_states(const Hypothesis& a, const Hypothesis& b) const;
  void select();

  std::size_t size_;
  float beam_;
  bool reordering_, keep_alternatives_;
  float bar_ = 0;
  std::size_t capacity_ = 0;
  std::vector<Hypothesis> pool_, spare_;
  std::vector<State> states_;
};

}  // namespace umtkit
