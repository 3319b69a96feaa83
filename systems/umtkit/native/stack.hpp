// Hypotheses that cover the same number of source words: their recombination and pruning.
#pragma once

#include "chart.hpp"
#include "rising_order.hpp"

namespace umtkit {

struct Hypothesis {
  static constexpr std::int32_t kNone = -1;

  Coverage coverage;
  std::int32_t start = 0, end = 0;  // of the source span translated last
  NgramModel::State lm = NgramModel::kNoContext;
  float score = 0;
  float rank = 0;                    // the score with the future cost
  std::int32_t previous = kNone;     // in the graph
  std::int32_t alternative = kNone;  // in the graph: the next best hypothesis in the same state
  const Option* option = nullptr;
};

// Every hypothesis that survived, stack after stack. The empty one is first.
using Graph = std::vector<Hypothesis>;

class Stack {
 public:
  Stack(std::size_t size, float beam, bool reordering, bool keep_alternatives);

  void open();
  bool admits(float rank) const { return rank >= threshold_; }
  void add(const Hypothesis& hypothesis);

  // Appends the survivors to the graph, followed by their alternatives, and returns how many survived.
  // Survivors that share coverage and last position are adjacent, best first.
  std::size_t close(Graph& graph);

 private:
  // Two hypotheses in the same state gain the same from any continuation.
  struct State {
    std::uint64_t key;
    float rank;
    std::int32_t best;  // in the pool, where `alternative` leads to its other hypotheses, in no order
  };

  std::int32_t& slot(std::uint64_t key);
  void index_states();
  void prune();

  std::size_t size_;
  float beam_;
  bool reordering_, keep_alternatives_;
  float threshold_ = 0;
  std::vector<Hypothesis> pool_;
  std::vector<State> states_, reordered_;
  std::vector<std::uint64_t> keys_;
  RisingOrder order_;
  std::vector<std::int32_t> slots_;  // a probing table of places in `states_`
  std::vector<std::int32_t> others_;
};

}  // namespace umtkit
