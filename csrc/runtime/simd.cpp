#include "runtime/simd.h"

#include <atomic>
#include <cstdlib>

#include "runtime/errors.h"

namespace exactgbm {
namespace {

Simd parse_simd(const std::string& name) {
  std::string choices;
  int number = 0;
  for (const std::string& supported : supported_simd()) {
    if (name == supported) return static_cast<Simd>(number);
    choices += (number++ ? ", " : "") + supported;
  }
  refuse("EXACTGBM_SIMD is '", name, "', but this processor supports only: ", choices);
}

// Not a local static, whose initialiser holds a lock that a forked child could inherit.
constexpr auto kNotChosen = static_cast<Simd>(-1);
constinit std::atomic<Simd> chosen_simd = kNotChosen;

}  // namespace

Simd active_simd() {
  Simd chosen = chosen_simd.load(std::memory_order_relaxed);
  if (chosen != kNotChosen) return chosen;
  const char* name = std::getenv("EXACTGBM_SIMD");
  chosen_simd.compare_exchange_strong(chosen, name && *name ? parse_simd(name) : best_simd());
  return chosen_simd;
}

void force_simd(const std::string& name) { chosen_simd = parse_simd(name); }

std::string simd_name(Simd simd) {
  constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};
  return kNames[static_cast<int>(simd)];
}

std::vector<std::string> supported_simd() {
  std::vector<std::string> names;
  for (int number = 0; number <= static_cast<int>(best_simd()); ++number) {
    names.push_back(simd_name(static_cast<Simd>(number)));
  }
  return names;
}

}  // namespace exactgbm
