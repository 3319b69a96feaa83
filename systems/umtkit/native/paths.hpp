// The paths through a search graph, best first.
#pragma once

#include <queue>

#include "stack.hpp"

namespace umtkit {

// Each new path branches off a better path at one alternative, and follows the best predecessors from there.
class Paths {
 public:
  Paths(const Graph& graph, std::span<const Hypothesis> complete) : graph_(graph) {
    for (const Hypothesis& last : complete)
      queue_.push({last.score, {static_cast<std::int32_t>(&last - graph.data()), Hypothesis::kNone}});
  }

  bool done() const { return queue_.empty(); }

  // Fills `path` with the next path's hypotheses in target order, without the empty one. Returns its score.
  float next(std::vector<const Hypothesis*>& path) {
    auto [score, link] = queue_.top();
    queue_.pop();
    for (; link.hypothesis != 0; link = {graph_[link.hypothesis].previous, std::int32_t(links_.size() - 1)}) {
      const Hypothesis& taken = graph_[link.hypothesis];
      if (taken.alternative != Hypothesis::kNone)
        queue_.push({score - taken.score + graph_[taken.alternative].score, {taken.alternative, link.after}});
      links_.push_back(link);
    }
    path.clear();
    for (auto at = link.after; at != Hypothesis::kNone; at = links_[at].after)
      path.push_back(&graph_[links_[at].hypothesis]);
    return score;
  }

 private:
  struct Link {
    std::int32_t hypothesis;  // in the graph
    std::int32_t after;       // the link that follows it in the path
  };
  struct Detour {
    float score;
    Link link;
    bool operator<(const Detour& other) const { return score < other.score; }
  };

  const Graph& graph_;
  std::priority_queue<Detour> queue_;
  std::vector<Link> links_;
};

}  // namespace umtkit
