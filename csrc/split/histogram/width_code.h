// Lets a bin of a many-valued column do with one pair, where all rows have the same h.
//
// The bound needs a bin's G, its H, and its *width*, the sum of |u|. If h is a power of two, the
// bits of H below it are free. So each row adds h + f there, where f is |u| h / 4, rounded up.
//
// Why that is sound for m < 2^b rows, with b <= 24: the unit of f is 2^(b - 52) h, so all sums are
// exact. The sum of |u| is about 1 at most, as sum |g| and |centre| H are below 1/2. So the f add
// up to h / 4, and to less than another h / 4 from rounding, and the nearest multiple of h is H.
// No width is too small, since each f is raised by half a unit or more, and u is off by less.
#pragma once

#include "data/types.h"

namespace exactgbm {

// The default one stands for two pairs a bin, and decodes any H to itself.
class WidthCode {
 public:
  static constexpr size_t kMostRows = (size_t{1} << 24) - 1;

  WidthCode() = default;
  EXACTGBM_INLINE WidthCode(double h, size_t rows)
      : scale_(h / 4), inverse_(4 / h), rounder_(0x1.8p52 * h) {
    unit_ = h * 0x1p-52 * static_cast<double>(uint64_t{2} << (63 - __builtin_clzll(rows)));
    raised_ = 0x1.8p52 * unit_ + unit_;
    lowered_ = 0x1.8p52 * unit_ - h;
  }

  EXACTGBM_INLINE explicit operator bool() const { return scale_ > 0; }

  // Next to `raised_` doubles lie one unit apart, so adding it rounds.
  EXACTGBM_INLINE double encode(double u) const {
    return (__builtin_fabs(u) * scale_ + raised_) - lowered_;
  }

  // These take a sum of what `encode` returned, or a vector of such sums.
  template <class T>
  EXACTGBM_INLINE T h_in(T coded) const {
    return (coded + rounder_) - rounder_;
  }
  template <class T>
  EXACTGBM_INLINE T width_in(T coded) const {
    return (coded - h_in(coded)) * inverse_;
  }

  // The width in units, of which rounding has added about one for each row.
  double units_in(double coded) const { return (coded - h_in(coded)) / unit_; }

  EXACTGBM_INLINE GradientPair decode(GradientPair pair) const { return {pair.g, h_in(pair.h)}; }

 private:
  double scale_ = 0, inverse_ = 0, rounder_ = 0, unit_ = 0, raised_ = 0, lowered_ = 0;
};

}  // namespace exactgbm
