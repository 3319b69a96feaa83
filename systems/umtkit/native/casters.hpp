// Conversions between NumPy arrays and the toolkit's types. Nothing is copied: arguments become
// views, and results are moved.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include "buckets.hpp"
#include "nearest_keys.hpp"
#include "ngrams.hpp"
#include "phrase_table.hpp"
#include "sparse.hpp"

namespace nanobind::detail {

template <class T, std::size_t kDimensions>
using ArrayArgument = ndarray<T, ndim<kDimensions>, c_contig, device::cpu>;

template <class T>
struct type_caster<std::span<T>> {
  NB_TYPE_CASTER(std::span<T>, const_name("numpy.ndarray"))
  make_caster<ArrayArgument<T, 1>> array;

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    if (!array.from_python(source, flags, cleanup)) return false;
    value = {array.value.data(), array.value.size()};
    return true;
  }
};

template <class T>
struct type_caster<umtkit::MatrixView<T>> {
  NB_TYPE_CASTER(umtkit::MatrixView<T>, const_name("numpy.ndarray"))
  make_caster<ArrayArgument<T, 2>> array;

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    // A matrix that is written to must not be a converted copy.
    if (!array.from_python(source, std::is_const_v<T> ? flags : 0, cleanup)) return false;
    value = {array.value.data(), array.value.shape(0), array.value.shape(1)};
    return true;
  }
};

template <>
struct type_caster<umtkit::SparseView> {
  NB_TYPE_CASTER(umtkit::SparseView, const_name("scipy.sparse.csr_array"))
  make_caster<std::span<const float>> values;
  make_caster<umtkit::Words> columns, starts;
  make_caster<std::pair<std::size_t, std::size_t>> shape;

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    const auto read = [&](auto& caster, const char* name) {
      return caster.from_python(getattr(source, name, none()), flags, cleanup);
    };
    if (!(getattr(source, "format", none()).equal(str("csr")) && read(values, "data") &&
          read(columns, "indices") && read(starts, "indptr") && read(shape, "shape")))
      return false;
    value = {values.value, columns.value, starts.value, shape.caster2.value};
    return true;
  }
};

template <>
struct type_caster<umtkit::RaggedView> {
  NB_TYPE_CASTER(umtkit::RaggedView, const_name("umtkit.ragged.Ragged"))
  make_caster<umtkit::Words> values;
  make_caster<std::span<const std::int64_t>> offsets;

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    if (!values.from_python(getattr(source, "values", none()), flags, cleanup) ||
        !offsets.from_python(getattr(source, "offsets", none()), flags, cleanup))
      return false;
    value = {values.value, offsets.value};
    return !value.offsets.empty() && std::size_t(value.offsets.back()) == value.values.size();
  }
};

template <>
struct type_caster<umtkit::PhraseTableView> {
  NB_TYPE_CASTER(umtkit::PhraseTableView, const_name("umtkit.smt.phrase_table.PhraseTable"))
  make_caster<std::span<const std::uint64_t>> keys;
  make_caster<std::span<const std::int64_t>> first;
  make_caster<umtkit::RaggedView> targets;
  make_caster<umtkit::MatrixView<const float>> scores, reordering;

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    const auto read = [&](auto& caster, const char* name) {
      return caster.from_python(getattr(source, name, none()), flags, cleanup);
    };
    if (!(read(keys, "keys") && read(first, "first") && read(targets, "targets") && read(scores, "scores") &&
          read(reordering, "reordering")))
      return false;
    value = {keys.value, first.value, targets.value, scores.value, reordering.value};
    return true;
  }
};

}  // namespace nanobind::detail

namespace umtkit {

template <class T>
nanobind::object to_python(std::vector<T>&& values) {
  auto* owned = new std::vector<T>(std::move(values));
  const nanobind::capsule owner(owned, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return nanobind::ndarray<nanobind::numpy, T, nanobind::ndim<1>>(owned->data(), {owned->size()}, owner)
      .cast();
}

inline nanobind::object to_python(Ragged&& rows) {
  return nanobind::make_tuple(to_python(std::move(rows.values)), to_python(std::move(rows.offsets)));
}

inline nanobind::object to_python(Sparse&& matrix) {
  return nanobind::make_tuple(to_python(std::move(matrix.values)), to_python(std::move(matrix.columns)),
                              to_python(std::move(matrix.starts)));
}

inline nanobind::object to_python(NearestKeys&& nearest) {
  return nanobind::make_tuple(to_python(std::move(nearest.keys)), to_python(std::move(nearest.scores)));
}

inline nanobind::object to_python(Bucketed&& records) {
  return nanobind::make_tuple(to_python(std::move(records.bytes)), to_python(std::move(records.starts)));
}

inline nanobind::object to_python(Ngrams&& ngrams) {
  return nanobind::make_tuple(to_python(std::move(ngrams.ending_at)), to_python(std::move(ngrams.prefix)),
                              to_python(std::move(ngrams.suffix)), to_python(std::move(ngrams.word)),
                              to_python(std::move(ngrams.count)));
}

inline nanobind::object to_python(PhraseTable&& table) {
  return nanobind::make_tuple(to_python(std::move(table.keys)), to_python(std::move(table.sources)),
                              to_python(std::move(table.first)), to_python(std::move(table.targets)),
                              to_python(std::move(table.scores)), to_python(std::move(table.reordering)));
}

}  // namespace umtkit
