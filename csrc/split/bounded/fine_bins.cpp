#include "split/bounded/fine_bins.h"

#include <bit>
#include <numeric>

namespace exactgbm {
namespace {

// Turns the bits of doubles into integers in the same order, and back.
int64_t in_order(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }
int64_t place_of(double value) { return in_order(std::bit_cast<int64_t>(value)); }
double value_at(int64_t place) { return std::bit_cast<double>(in_order(place)); }

// The last double on the way from `inside` to `end` that `holds`, which `inside` does.
template <class Holds>
double last_that_holds(double inside, double end, const Holds& holds) {
  if (holds(end)) return end;
  int64_t last = place_of(inside), beyond = place_of(end);
  for (int64_t middle; (middle = std::midpoint(last, beyond)) != last;)
    (holds(value_at(middle)) ? last : beyond) = middle;
  return value_at(last);
}

}  // namespace

// Rounding decides where a bin ends, so its ends are searched for.
ValueRange FineBins::values_in(uint32_t first, uint32_t last, ValueRange all) const {
  return {last_that_holds(INFINITY, all.low, [&](double value) { return of(value) >= first; }),
          last_that_holds(-INFINITY, all.high, [&](double value) { return of(value) <= last; })};
}

}  // namespace exactgbm
