// The list "rounds" of a model file, from and to its text. It is nearly all of a large file.
//
// Both directions are fast paths. Their plain twin is Python's json module.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/tree.h"

namespace exactgbm {

// Spells numbers as Python does, and puts no spaces between them.
std::string write_rounds(const std::vector<std::vector<const Tree*>>& rounds);

struct ParsedRounds {
  std::vector<std::vector<Tree>> rounds;
  size_t end = 0;  // the place in the text that follows the list
};

// Reads the list that starts at `begin`, if it is laid out as write_rounds does it and holds only
// sound trees. Other text gives nothing, and is left to the plain reader to accept or to explain.
// `levels` has the number of categories of each feature that has some.
std::optional<ParsedRounds> read_rounds(std::string_view text, size_t begin, int64_t features,
                                        const std::map<int64_t, int64_t>& levels);

}  // namespace exactgbm
