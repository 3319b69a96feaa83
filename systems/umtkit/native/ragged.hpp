// Rows of integers of different lengths in two flat arrays: sentences, phrases, alignment links.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace umtkit {

using Word = std::int32_t;
using Words = std::span<const Word>;

struct RaggedView {
  Words values;
  std::span<const std::int64_t> offsets;  // row i is values[offsets[i], offsets[i + 1])

  std::size_t size() const { return offsets.size() - 1; }
  Words operator[](std::size_t row) const {
    return values.subspan(offsets[row], offsets[row + 1] - offsets[row]);
  }
};

struct Ragged {
  std::vector<Word> values;
  std::vector<std::int64_t> offsets{0};

  std::size_t size() const { return offsets.size() - 1; }
  RaggedView view() const { return {values, offsets}; }
  void push_back(Words row) {
    values.insert(values.end(), row.begin(), row.end());
    offsets.push_back(static_cast<std::int64_t>(values.size()));
  }
};

// A row-major matrix that does not own its data.
template <class T>
struct MatrixView {
  T* data = nullptr;
  std::size_t rows = 0, columns = 0;

  std::span<T> operator[](std::size_t row) const { return {data + row * columns, columns}; }
};

}  // namespace umtkit
