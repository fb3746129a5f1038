#pragma once

#include <algorithm>

#include "tuning/constants.h"

namespace exactgbm {

// Chooses, from the time of earlier rounds, whether the next one uses a pool's helpers.
//
// Where cores pass data slowly, as across chiplets, a small table trains faster on one thread. A
// virtual machine can change between the two cases several times a second. So the way that was
// faster last time is taken, and the other is tried again once its loss would be negligible.
// Against always sharing, five small tables took 0 to 16% less time on average.
class SharingChoice {
 public:
  explicit SharingChoice(int threads) : threads_(threads) {}

  bool shares() const { return shares_; }

  // Takes the time of a round that was run as `shares` said.
  void record(double seconds) {
    // Rounds count in pairs, by the faster: one may have been interrupted, or had a cold cache.
    in_pair_ = !in_pair_;
    if (in_pair_) {
      first_of_pair_ = seconds;
      return;
    }
    const double took = std::min(first_of_pair_, seconds);
    if (!started_) other_way_ = tuning::kFirstGuessOfEfficiency * threads_ * took;
    started_ = true;
    other_way_ -= tuning::kTrialBudget * took;
    if (other_way_ < took && (!shares_ || took < tuning::kLongestRoundInDoubt)) {
      shares_ = !shares_;
      other_way_ = took;
    }
  }

 private:
  int threads_;
  bool shares_ = true, started_ = false, in_pair_ = false;
  double first_of_pair_ = 0;
  double other_way_ = 0;  // its last time, less the budget that has built up since
};

}  // namespace exactgbm
