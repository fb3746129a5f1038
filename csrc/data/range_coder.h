#pragma once

#include <span>
#include <vector>

#include "data/codes.h"
#include "data/quantiles.h"

namespace exactgbm {

// Gives the values of a many-valued column their codes, without sorting it.
//
// The edges are estimated quantiles. Poor ones cost only speed, since any code that never falls as
// the value rises will do.
class RangeCoder {
 public:
  RangeCoder(const Quantiles& quantiles, size_t codes);

  // Returns the lowest and the highest value of each code in turn: +inf and -inf if it has none.
  std::vector<double> code(ColumnValues values, std::span<Code> codes) const;

 private:
  static constexpr size_t kWindow = 2;

  void add_limit(double limit, size_t code);
  void make_buckets(const Quantiles& quantiles);
  size_t bucket_of(double value) const;
  void code_tile(std::span<const double> values, Code* codes) const;

  size_t codes_;
  // A value has the code of the first limit that is not below it.
  std::vector<double> limits_;
  std::vector<Code> code_at_;
  // Buckets of equal width say where to look for that limit.
  double lowest_ = 0, per_unit_ = 0, last_bucket_ = 0;
  std::vector<uint32_t> first_limit_;
};

}  // namespace exactgbm
