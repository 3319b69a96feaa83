// The objectives of tuning. An objective is any function of statistics that add up over sentences.
#pragma once

#include "bleu.hpp"

namespace umtkit {

struct BleuObjective {
  using Statistics = BleuStatistics;

  double operator()(const Statistics& total) const { return total.bleu(); }
};

// Artetxe, Labaka and Agirre (2019), for a model T and its reverse R on monolingual texts E and F:
//   BLEU(T(R(E)), E) + BLEU(R(T(F)), F) - max(0, LP * H(T(F)) - H(E))^2
// H is the language model's entropy per token. LP penalises round trips that are longer than the original.
struct RoundTripObjective {
  struct Statistics {
    BleuStatistics of_target, of_source;  // the round trips of E and of F
    double log_probability = 0;           // of T(F)
    std::int32_t tokens = 0;              // of T(F), with an end for each sentence

    void add(const Statistics& other, int sign = 1) {
      of_target.add(other.of_target, sign);
      of_source.add(other.of_source, sign);
      log_probability += sign * other.log_probability;
      tokens += sign * other.tokens;
    }
  };

  double entropy;  // H(E)

  double operator()(const Statistics& total) const {
    const double penalty = length_penalty(total.of_target) * length_penalty(total.of_source);
    const double excess = std::max(0.0, penalty * -total.log_probability / total.tokens - entropy);
    return total.of_target.bleu() + total.of_source.bleu() - excess * excess;
  }

  static double length_penalty(const BleuStatistics& trip) {
    return std::max(1.0, double(trip.totals[0]) / trip.reference_length);
  }
};

}  // namespace umtkit
