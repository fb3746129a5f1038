#include "objective/row_kernels.h"

#include "runtime/lanes.h"
#include "tuning/constants.h"

namespace exactgbm::EXACTGBM_TARGET {
namespace {

// XGBoost's guards for the logarithms in metrics.
constexpr double kLeastProbability = 1e-16, kDevianceShift = 1e-6;

// Calls body(zero, row) with a vector for `zero` as long as one fits, and then with a double.
template <class Body>
EXACTGBM_INLINE void for_lanes(size_t rows, const Body body) {
  size_t row = 0;
  for (; row + kLanes <= rows; row += kLanes) body(Doubles{}, row);
  for (; row < rows; ++row) body(0.0, row);
}

EXACTGBM_INLINE void interleave(GradientPair* to, double g, double h) { *to = {g, h}; }

EXACTGBM_INLINE void interleave(GradientPair* to, Doubles g, Doubles h) {
#if defined(__AVX512F__)
  store(to, __builtin_shufflevector(g, h, 0, 8, 1, 9, 2, 10, 3, 11));
  store(to + 4, __builtin_shufflevector(g, h, 4, 12, 5, 13, 6, 14, 7, 15));
#elif defined(__AVX2__)
  store(to, __builtin_shufflevector(g, h, 0, 4, 1, 5));
  store(to + 2, __builtin_shufflevector(g, h, 2, 6, 3, 7));
#else
  store(to, Doubles{g[0], h[0]});
  store(to + 1, Doubles{g[1], h[1]});
#endif
}

template <class Real>
EXACTGBM_INLINE void store_weighted(Derivatives<Real> d, const double* weights, size_t row,
                                    GradientPair* pairs) {
  if (weights) d = {d.g * load<Real>(weights + row), d.h * load<Real>(weights + row)};
  interleave(pairs + row, d.g, d.h);
}

[[gnu::flatten]] void gradients(Formula formula, double parameter, const double* margins,
                                const double* labels, const double* weights, size_t rows,
                                GradientPair* pairs) {
  with_formula(formula, parameter, [=](const auto loss) {
    for_lanes(rows, [=]<class Real>(Real, size_t row) {
      store_weighted(loss.derivatives(load<Real>(margins + row), load<Real>(labels + row)), weights,
                     row, pairs);
    });
  });
}

[[gnu::flatten]] void steady_gradients(Formula formula, Steadying by, const double* margins,
                                       const double* labels, const double* weights, size_t rows,
                                       GradientPair* pairs) {
  with_steady_formula(formula, by, [=](const auto loss) {
    for_lanes(rows, [=]<class Real>(Real, size_t row) {
      const auto [g, h] = loss.derivatives(load<Real>(margins + row), load<Real>(labels + row));
      store_weighted<Real>({g * by.scale, math::max(h * by.scale, by.least_h)}, weights, row,
                           pairs);
    });
  });
}

// Calls emit(k, row, e, total) for every class and row, where e / total is the probability. Until
// then e waits at slot(k, row), which `emit` may overwrite.
template <class Slot, class Emit>
EXACTGBM_INLINE void softmax(const RowBlock block, const Slot slot, const Emit emit) {
  for (size_t first = 0; first < block.rows; first += tuning::kSoftmaxTileRows) {
    const size_t rows = block.rows - first < tuning::kSoftmaxTileRows ? block.rows - first
                                                                      : tuning::kSoftmaxTileRows;
    double top[tuning::kSoftmaxTileRows], total[tuning::kSoftmaxTileRows];
    for (size_t i = 0; i < rows; ++i) top[i] = -math::kInfinity, total[i] = 0;
    for (size_t k = 0; k < block.outputs; ++k) {
      const double* margins = block.margins + k * block.stride + first;
      for_lanes(rows, [&]<class Real>(Real, size_t i) {
        store(top + i, math::max(load<Real>(top + i), load<Real>(margins + i)));
      });
    }
    for (size_t k = 0; k < block.outputs; ++k) {
      const double* margins = block.margins + k * block.stride + first;
      for_lanes(rows, [&]<class Real>(Real, size_t i) {
        const Real e = math::exp(load<Real>(margins + i) - load<Real>(top + i));
        store(slot(k, first + i), e);
        store(total + i, load<Real>(total + i) + e);
      });
    }
    for (size_t k = 0; k < block.outputs; ++k) {
      for_lanes(rows, [&]<class Real>(Real, size_t i) {
        emit(k, first + i, load<Real>(slot(k, first + i)), load<Real>(total + i));
      });
    }
  }
}

[[gnu::flatten]] void softmax_gradients(RowBlock block, const double* labels, const double* weights,
                                        GradientPair* pairs) {
  softmax(
      block, [=](size_t k, size_t row) { return pairs + k * block.stride + row; },
      [=]<class Real>(size_t k, size_t row, Real e, Real total) {
        const Real p = e / total;
        const Real g = load<Real>(labels + row) == static_cast<double>(k) ? p - 1.0 : p;
        // All classes step at once. Twice the Hessian's diagonal bounds the whole Hessian.
        const Real h = math::max(2.0 * p * (1.0 - p), kLeastCurvature);
        store_weighted<Real>({g, h}, weights, row, pairs + k * block.stride);
      });
}

[[gnu::flatten]] void predictions(Link link, RowBlock block, double* out, size_t stride) {
  const auto slot = [=](size_t k, size_t row) { return out + k * stride + row; };
  const auto map = [=](const auto function) {
    for (size_t k = 0; k < block.outputs; ++k) {
      for_lanes(block.rows, [=]<class Real>(Real, size_t row) {
        store(slot(k, row), function(load<Real>(block.margins + k * block.stride + row)));
      });
    }
  };
  switch (link) {
    case Link::kIdentity:
      return map([](auto m) { return m; });
    case Link::kSigmoid:
      return map([](auto m) { return math::sigmoid(m).yes; });
    case Link::kExp:
      return map([](auto m) { return math::exp(m); });
    case Link::kStep:
      return map([]<class Real>(Real m) { return math::indicator<Real>(m > 0.0); });
    case Link::kAscending:
      map([](auto m) { return m; });
      for (size_t k = 1; k < block.outputs; ++k) {
        for_lanes(block.rows, [=]<class Real>(Real, size_t row) {
          store(slot(k, row), ascended(load<Real>(slot(k - 1, row)), load<Real>(slot(k, row))));
        });
      }
      return;
    case Link::kSoftmax:
      return softmax(block, slot, [=](size_t k, size_t row, auto e, auto total) {
        store(slot(k, row), e / total);
      });
  }
}

template <class Real>
EXACTGBM_INLINE Real square(Real x) {
  return x * x;
}

template <class Real>
EXACTGBM_INLINE Real floored_log(Real p) {
  return math::log(math::max(p, kLeastProbability));
}

[[gnu::flatten]] void terms(Term term, double parameter, const double* labels, size_t rows,
                            double* values) {
  using namespace formulas;
  const auto map = [=](const auto function) {
    for_lanes(rows, [=]<class Real>(Real, size_t row) {
      store(values + row, function(load<Real>(values + row), load<Real>(labels + row)));
    });
  };
  switch (term) {
    case Term::kSquared:
      return map([](auto p, auto y) { return square(p - y); });
    case Term::kSquaredLog:
      return map([](auto p, auto y) {
        return square(math::log1p(math::max(p, SquaredLog::kLeastMargin)) - math::log1p(y));
      });
    case Term::kAbsolute:
      return map([](auto p, auto y) { return math::abs(p - y); });
    case Term::kRelative:
      return map([](auto p, auto y) { return p == y ? p - y : math::abs((p - y) / y); });
    case Term::kPseudoHuber:
      return map([=](auto p, auto y) { return PseudoHuber{parameter}.value(p, y); });
    case Term::kPinball:
      return map([=](auto p, auto y) { return Pinball{parameter}.value(p, y); });
    case Term::kLogLoss:
      return map(
          [](auto p, auto y) { return -y * floored_log(p) - (1.0 - y) * floored_log(1.0 - p); });
    case Term::kError:
      return map([=](auto p, auto y) { return p > parameter ? 1.0 - y : y; });
    case Term::kPoisson:
      return map([](auto p, auto y) { return math::log_gamma(y + 1.0) + p - y * floored_log(p); });
    case Term::kGammaDeviance:
      return map([](auto p, auto y) {
        const auto ratio = (y + kDevianceShift) / (p + kDevianceShift);
        return 2.0 * ((ratio - 1.0) - math::log(ratio));
      });
    case Term::kGamma:
      return map([](auto p, auto y) { return y / p + math::log(p); });
    case Term::kTweedie:
      return map([=](auto p, auto y) { return Tweedie{parameter}.value(math::log(p), y); });
  }
}

// Replaces each term x by x - part(x). Returns the sum of the parts, and the largest size left.
template <class Part>
EXACTGBM_INLINE double take_parts(double* terms, size_t count, double& largest, const Part part) {
  Doubles sums{}, sizes{};
  double sum = 0, size = 0;
  const auto take = [=]<class Real>(size_t i, Real& taken, Real& left) {
    const Real x = load<Real>(terms + i), piece = part(x);
    store(terms + i, x - piece);
    taken += piece;
    left = math::max(left, math::abs(x - piece));
  };
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) take(i, sums, sizes);
  for (; i < count; ++i) take(i, sum, size);
  for (int lane = 0; lane < kLanes; ++lane) sum += sums[lane], size = math::max(size, sizes[lane]);
  largest = size;
  return sum;
}

// The extraction of Rump, Ogita and Oishi. Adding and subtracting a large power of two rounds the
// terms to a grid so coarse that their sum is exact in any order; what is left of each is exact
// too.
[[gnu::flatten]] size_t condense(double* terms, size_t count, double* pieces) {
  constexpr double kHeadroom = 4 * kCondensedTerms;
  constexpr uint64_t kExponent = uint64_t{0x7ff} << 52;
  double largest;
  take_parts(terms, count, largest, []<class Real>(Real) { return Real{}; });
  if (largest > 0x1p1000) return 0;
  size_t written = 0;
  do {
    // Among the last subnormals this is 0, and takes all that is left.
    const double rounder =
        __builtin_bit_cast(double, __builtin_bit_cast(uint64_t, largest* kHeadroom) & kExponent);
    pieces[written++] =
        take_parts(terms, count, largest, [=](auto x) { return (x + rounder) - rounder; });
  } while (largest > 0);
  return written;
}

}  // namespace

extern const RowKernels kRowKernels = {gradients, steady_gradients, softmax_gradients, predictions,
                                       terms,     condense};

}  // namespace exactgbm::EXACTGBM_TARGET
