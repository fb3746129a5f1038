#pragma once

#include "runtime/scratchpad.h"
#include "runtime/system/processor.h"
#include "split/bounded/bin_scanner.h"
#include "split/bounded/picker.h"
#include "split/bounded/sifter.h"
#include "split/bounded/skimmer.h"

namespace exactgbm {

// One thread's tools, with their scratch memory. It uses the same ones in every step of the search,
// and also when it works solo.
struct alignas(kCacheLine) Workbench {
  Picker picker;
  Scratchpad pad;  // for lists that a later loop reads
  Sifter sifter{};
  BinScanner scanner{};
  Skimmer skimmer{};
  std::vector<GradientPair> padded{};  // bins on their way to the scanner
  Buffer<ValueSum> joined{};           // rows on their way to the sifter
  size_t most_rows = 0;                // that it has picked or sifted at once, or else live bins

  void free_scratch() {
    picker.free_scratch();
    sifter = {};
    scanner = {};
    skimmer = {};
    joined = {};
    most_rows = 0;
  }
};

}  // namespace exactgbm
