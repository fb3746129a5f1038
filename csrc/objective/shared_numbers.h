#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace exactgbm {

// Numbers that never change, so that objectives, metrics and the caller need only one copy.
class SharedNumbers : public std::span<const double> {
 public:
  SharedNumbers() = default;
  SharedNumbers(std::span<const double> numbers, std::shared_ptr<const void> owner)
      : span(numbers), owner_(std::move(owner)) {}
  SharedNumbers(std::vector<double> numbers)
      : SharedNumbers(std::make_shared<const std::vector<double>>(std::move(numbers))) {}

 private:
  explicit SharedNumbers(const std::shared_ptr<const std::vector<double>>& numbers)
      : SharedNumbers(*numbers, numbers) {}

  std::shared_ptr<const void> owner_;
};

}  // namespace exactgbm
