// Records grouped by a hash, so that the records of a whole corpus can be sorted one bucket at a time.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>

#include "hashing.hpp"

namespace umtkit {

using Bytes = std::span<const std::uint8_t>;

// Bucket b holds bytes [starts[b], starts[b + 1]).
struct Bucketed {
  std::vector<std::uint8_t> bytes;
  std::vector<std::int64_t> starts;
};

template <class Record>
Record record_at(Bytes bytes, std::size_t at) {
  Record record;
  std::memcpy(&record, bytes.data() + at, sizeof record);
  return record;
}

// Lower hashes go to lower buckets.
template <class Record>
Bucketed scatter(const std::vector<Record>& records, std::uint64_t Record::*hash, std::size_t buckets) {
  Bucketed out{std::vector<std::uint8_t>(records.size() * sizeof(Record)),
               std::vector<std::int64_t>(buckets + 1)};
  for (const Record& record : records) out.starts[scale(record.*hash, buckets) + 1] += sizeof record;
  std::partial_sum(out.starts.begin(), out.starts.end(), out.starts.begin());
  std::vector<std::int64_t> next = out.starts;
  for (const Record& record : records) {
    std::int64_t& at = next[scale(record.*hash, buckets)];
    std::memcpy(out.bytes.data() + at, &record, sizeof record);
    at += sizeof record;
  }
  return out;
}

// Sorts the records of one of `buckets` buckets. `order` must compare their hashes first. Hashes are uniform,
// so after one pass of counting sort only a few records have to be compared with each other.
template <class Record, class Order>
std::vector<Record> sorted_bucket(Bytes bytes, std::uint64_t Record::*hash, std::size_t buckets,
                                  Order order) {
  std::vector<Record> records(bytes.size() / sizeof(Record));
  const std::size_t bins = records.size() / 4 + 1;
  const auto bin = [&](const Record& record) { return scale(record.*hash * buckets, bins); };
  std::vector<std::size_t> next(bins + 1);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Record))
    ++next[bin(record_at<Record>(bytes, at)) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Record)) {
    const Record record = record_at<Record>(bytes, at);
    records[next[bin(record)]++] = record;
  }
  for (std::size_t b = 0, begin = 0; b < bins; begin = next[b++])
    std::sort(records.begin() + begin, records.begin() + next[b], order);
  return records;
}

}  // namespace umtkit
