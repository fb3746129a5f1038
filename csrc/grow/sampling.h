// Draws are hashes of the seed, the round and an index. No state passes from one to the next, so
// threads, shards and the point at which training was resumed make no difference.
#pragma once

#include <span>
#include <vector>

#include "split/search.h"

namespace exactgbm {

// A stream of random numbers, from which others can be derived.
class Draws {
 public:
  explicit Draws(uint64_t key = 0) : key_(key) {}

  // Steele, Lea and Flood's SplitMix64.
  uint64_t at(uint64_t index) const {
    uint64_t z = key_ + (index + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  Draws derive(uint64_t index) const { return Draws(at(index)); }

 private:
  uint64_t key_;
};

// The streams of one tree.
struct TreeDraws {
  TreeDraws(uint64_t seed, int round, int output, int parallel_tree);

  Draws rows, tree_features, depth_features, node_features;
};

// Keeps max(1, floor(rate * count)) of the features in `from`.
FeatureSet sample_features(const FeatureSet& from, FeatureIndex features, double rate, Draws draws);

// Consecutive rows of a shard, and where they start among the rows of all shards.
struct RowRange {
  uint64_t first_number, count;
};

// Lists the rows of [begin, end) that take part in a tree in `taking_part` and the others in
// `resting`, and returns how many take part. Those are the sampled rows whose h is not negative.
size_t sample_rows(RowIndex begin, RowIndex end, std::span<const RowRange> ranges, double rate,
                   Draws draws, const GradientPair* gradients, RowIndex* taking_part,
                   RowIndex* resting);

}  // namespace exactgbm
