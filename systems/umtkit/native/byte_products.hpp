// Dot products of vectors that are rounded to 8 bits. One instruction of AVX-512 VNNI does 64 of their terms.
#pragma once

#include "huge_pages.hpp"
#include "ragged.hpp"

namespace umtkit {

// For vectors of length 1 or less, a product is off by about 0.001, whatever the number of dimensions.
class ByteProducts {
 public:
  static bool supported();

  ByteProducts(MatrixView<const float> x, MatrixView<const float> z);

  // Some rows of x times the transpose of z, in the form that short_neighbours.hpp describes.
  void multiply(std::size_t first_row, MatrixView<std::int16_t> block) const;

 private:
  std::size_t rows_, columns_, quads_;  // a quad is four dimensions
  std::vector<std::uint8_t> x_;         // [row][dimension], plus 128
  HugeVector<std::int8_t> z_;           // [run of columns][quad][column in the run][dimension in the quad]
  std::vector<std::int32_t> offsets_;   // for each column, what cancels that 128
  std::vector<float> x_steps_, z_steps_;
};

}  // namespace umtkit
