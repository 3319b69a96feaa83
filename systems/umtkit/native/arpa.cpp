#include "arpa.hpp"

#include <charconv>
#include <numbers>
#include <utility>

namespace umtkit {

std::vector<std::uint8_t> arpa_entries(MatrixView<const Word> ngrams, std::span<const float> log_prob,
                                       std::span<const float> backoff, Bytes letters,
                                       std::span<const std::int64_t> starts) {
  std::vector<std::uint8_t> text;
  const auto add_number = [&](float natural) {
    char digits[32];
    const auto common = static_cast<float>(natural / std::numbers::ln10);
    text.insert(text.end(), digits, std::to_chars(digits, std::end(digits), common).ptr);
  };
  for (std::size_t row = 0; row < ngrams.rows; ++row) {
    add_number(log_prob[row]);
    char gap = '\t';
    for (Word word : ngrams[row]) {
      text.push_back(std::exchange(gap, ' '));
      text.insert(text.end(), letters.begin() + starts[word], letters.begin() + starts[word + 1]);
    }
    if (!backoff.empty()) {
      text.push_back('\t');
      add_number(backoff[row]);
    }
    text.push_back('\n');
  }
  return text;
}

}  // namespace umtkit
