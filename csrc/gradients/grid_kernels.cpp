// Vectors hold g and h in turn, as the pairs lie in memory.
#include "gradients/grid_kernels.h"

#include "runtime/lanes.h"
#include "runtime/select.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

using OnePair = double __attribute__((vector_size(16)));
constexpr size_t kPairs = kLanes / 2;

template <class Vector>
Vector repeat(GradientPair pair) {
  Vector vector{};
  for (size_t lane = 0; lane < sizeof vector / 8; ++lane) vector[lane] = lane % 2 ? pair.h : pair.g;
  return vector;
}

Magnitudes sum_magnitudes(const GradientPair* pairs, size_t count) {
  Doubles sums{};
  Int64s unlike_one{};
  const size_t whole = count - count % kPairs;
  for (size_t i = 0; i < whole; i += kPairs) {
    const auto bits = load<Int64s>(pairs + i);
    sums += Doubles(bits & INT64_MAX);
    unlike_one |= bits ^ Int64s(broadcast(1));
  }
  Magnitudes all{};
  for (size_t i = whole; i < count; ++i) {
    all.sum += {__builtin_fabs(pairs[i].g), __builtin_fabs(pairs[i].h)};
    all.any_h_not_one |= pairs[i].h != 1;
  }
  for (int lane = 0; lane < kLanes; lane += 2) {
    all.sum += {sums[lane], sums[lane + 1]};
    all.any_h_not_one |= unlike_one[lane + 1] != 0;
  }
  return all;
}

template <class Vector>
RoundedPairs round_vectors(const GradientPair* pairs, size_t count, GradientPair scale,
                           GradientPair unit, GradientPair* to) {
  // Next to this number doubles lie one unit apart, so adding it rounds.
  const Vector shifter = repeat<Vector>(unit) * 0x1.8p52, scales = repeat<Vector>(scale);
  const Vector least = repeat<Vector>({-1, unit.h}),
               left_out = repeat<Vector>({-__builtin_inf(), 0});
  Vector lowest{}, sums{};
  for (size_t i = 0; i < count; i += sizeof(Vector) / sizeof(GradientPair)) {
    const Vector exact = load<Vector>(pairs + i);
    const Vector rounded = larger((exact * scales + shifter) - shifter, least);
    store(to + i, exact < left_out ? exact : rounded);
    lowest = smaller(exact, lowest);
    sums += rounded;
  }
  RoundedPairs all{};
  for (size_t lane = 0; lane < sizeof lowest / 8; lane += 2) {
    all.sum += {sums[lane], sums[lane + 1]};
    all.any_negative_h |= lowest[lane + 1] < 0;
  }
  return all;
}

RoundedPairs round_to_units(const GradientPair* pairs, size_t count, GradientPair scale,
                            GradientPair unit, GradientPair* to) {
  const size_t whole = count - count % kPairs;
  const RoundedPairs most = round_vectors<Doubles>(pairs, whole, scale, unit, to);
  const RoundedPairs rest =
      round_vectors<OnePair>(pairs + whole, count - whole, scale, unit, to + whole);
  return {most.sum + rest.sum, most.any_negative_h || rest.any_negative_h};
}

}  // namespace

const GridKernels kGridKernels = {sum_magnitudes, round_to_units};

}  // namespace exactgbm::EXACTGBM_TARGET
