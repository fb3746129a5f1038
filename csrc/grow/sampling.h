// Draws are hashes of the seed, the round and an index. No state passes from one to the next, so
// threads, shards and the point at which training was resumed make no difference.
#pragma once

#include <span>
#include <vector>

#include "runtime/draws.h"
#include "split/search.h"

namespace exactgbm {

// The streams of one tree.
struct TreeDraws {
  TreeDraws(uint64_t seed, int round, int output, int parallel_tree);

  Draws rows, tree_features, depth_features, node_features;
};

// Keeps max(1, floor(rate * count)) of the features in `from`. Any `weights` set their chances.
FeatureSet sample_features(const FeatureSet& from, FeatureIndex features, double rate, Draws draws,
                           std::span<const double> weights = {});

// Consecutive rows of a shard, and where they start among the rows of all shards.
struct RowRange {
  uint64_t first_number, count;
};

// Lists the seats of [begin, end) that take part in a tree in `taking_part` and the others in
// `resting`, and returns how many take part. Those hold the sampled rows whose h is not negative.
size_t sample_rows(RowIndex begin, RowIndex end, std::span<const RowRange> ranges, double rate,
                   Draws draws, const CurrentTree& tree, RowIndex* taking_part, RowIndex* resting);

}  // namespace exactgbm
