#pragma once

#include <cstdint>

namespace exactgbm {

// A stream of random numbers, from which others can be derived.
class Draws {
 public:
  explicit Draws(uint64_t key = 0) : key_(key) {}

  // Steele, Lea and Flood's SplitMix64.
  uint64_t at(uint64_t index) const {
    uint64_t z = key_ + (index + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  Draws derive(uint64_t index) const { return Draws(at(index)); }

 private:
  uint64_t key_;
};

}  // namespace exactgbm
