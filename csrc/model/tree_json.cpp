#include "model/tree_json.h"

#include <charconv>
#include <cstdlib>
#include <limits>
#include <stdexcept>

#include "model/tree_builder.h"
#include "runtime/errors.h"

namespace exactgbm {
namespace {

constexpr double kInfiniteNumber = std::numeric_limits<double>::infinity();

class Writer {
 public:
  std::string text;

  template <class Items, class WriteItem>
  void list(const Items& items, const WriteItem& write_item) {
    text += '[';
    for (const auto& item : items) {
      write_item(item);
      text += ',';
    }
    if (!items.empty()) text.pop_back();
    text += ']';
  }

  void tree(const Tree& tree) {
    const auto field = [&](const char* key, const auto& write_node) {
      text += key;
      list(tree.nodes, write_node);
    };
    text += R"({"output":)";
    integer(tree.output);
    field(R"(,"left":)", [&](const Node& node) { integer(node.left); });
    field(R"(,"feature":)", [&](const Node& node) { integer(node.feature); });
    field(R"(,"missing_left":)", [&](const Node& node) { integer(node.missing_left); });
    field(R"(,"threshold":)", [&](const Node& node) { threshold(node.threshold); });
    field(R"(,"value":)", [&](const Node& node) { real(node.value); });
    field(R"(,"gain":)", [&](const Node& node) { real(node.gain); });
    field(R"(,"cover":)", [&](const Node& node) { real(node.cover); });
    if (std::ranges::any_of(tree.nodes, &Node::needs_float64)) {
      field(R"(,"needs_float64":)", [&](const Node& node) { integer(node.needs_float64); });
    }
    if (std::ranges::any_of(tree.nodes, &Node::categorical)) {
      field(R"(,"categories":)", [&](const Node& node) {
        if (node.categorical) return list(tree.listed(node), [&](int64_t code) { integer(code); });
        text += "null";
      });
    }
    text += '}';
  }

 private:
  void integer(int64_t number) {
    char digits[24];
    text.append(digits, std::to_chars(digits, std::end(digits), number).ptr - digits);
  }

  void threshold(double number) {
    if (!std::isinf(number)) return real(number);
    text += number > 0 ? R"("Infinity")" : R"("-Infinity")";
  }

  // The shortest digits that read back, with an exponent outside the range where Python has none.
  void real(double number) {
    if (!std::isfinite(number)) refuse("Out of range float values are not JSON compliant");
    const double size = std::abs(number);
    const bool is_fixed = size == 0 || (size >= 1e-4 && size < 1e16);
    const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
    char digits[32];
    text.append(digits, std::to_chars(digits, std::end(digits), number, format).ptr - digits);
    if (is_fixed && number == std::trunc(number)) text += ".0";
  }
};

// Throws std::invalid_argument at the first thing that it does not expect.
class Reader {
 public:
  Reader(std::string_view text, int64_t features, const std::map<int64_t, int64_t>& levels)
      : rest_(text), features_(features), levels_(levels) {}

  size_t unread() const { return rest_.size(); }

  template <class ReadItem>
  void list(const ReadItem& read_item) {
    require(skip("["));
    if (skip("]")) return;
    do {
      read_item();
    } while (skip(","));
    require(skip("]"));
  }

  Tree tree() {
    require(skip(R"({"output":)"));
    const int64_t output = integer();
    require(field(R"(,"left":)", arrays_.left, &Reader::integer));
    require(field(R"(,"feature":)", arrays_.feature, &Reader::integer));
    require(field(R"(,"missing_left":)", arrays_.missing_left, &Reader::integer));
    require(field(R"(,"threshold":)", arrays_.threshold, &Reader::threshold));
    require(field(R"(,"value":)", arrays_.value, &Reader::real));
    require(field(R"(,"gain":)", arrays_.gain, &Reader::real));
    require(field(R"(,"cover":)", arrays_.cover, &Reader::real));
    field(R"(,"needs_float64":)", arrays_.needs_float64, &Reader::integer);
    categories();
    require(skip("}"));
    Tree tree = build_tree(output, features_, arrays_);
    for (const Node& node : tree.nodes) {
      if (!node.categorical) continue;
      const auto known = levels_.find(node.feature);
      require(known != levels_.end() && !tree.listed(node).empty() &&
              tree.listed(node).back() < known->second);
    }
    return tree;
  }

 private:
  static void require(bool is_expected) {
    if (!is_expected) throw std::invalid_argument("not the layout of write_rounds");
  }

  bool skip(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  // Returns whether the key is there.
  template <class Number>
  bool field(std::string_view key, std::vector<Number>& numbers, Number (Reader::*read)()) {
    numbers.clear();
    if (!skip(key)) return false;
    list([&] { numbers.push_back((this->*read)()); });
    return true;
  }

  void categories() {
    const bool are_listed = skip(R"(,"categories":)");
    const size_t unlisted = are_listed ? 0 : arrays_.left.size();
    arrays_.categories.clear();
    arrays_.categorical.assign(unlisted, 0);
    arrays_.category_starts.assign(unlisted + 1, 0);
    if (!are_listed) return;
    list([&] {
      arrays_.categorical.push_back(!skip("null"));
      if (arrays_.categorical.back()) list([&] { arrays_.categories.push_back(integer()); });
      arrays_.category_starts.push_back(std::ssize(arrays_.categories));
    });
  }

  void skip_digits() {
    size_t count = 0;
    while (count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9') ++count;
    require(count > 0);
    rest_.remove_prefix(count);
  }

  // JSON's grammar is stricter than that of from_chars, which takes "01", "1." and "inf".
  void skip_whole_part() {
    skip("-");
    if (!skip("0")) skip_digits();
  }

  int64_t integer() {
    const char* first = rest_.data();
    skip_whole_part();
    int64_t number = 0;
    require(std::from_chars(first, rest_.data(), number).ec == std::errc());
    return number;
  }

  double threshold() {
    if (skip(R"("Infinity")")) return kInfiniteNumber;
    return skip(R"("-Infinity")") ? -kInfiniteNumber : real();
  }

  double real() {
    const char* first = rest_.data();
    skip_whole_part();
    const char* whole_end = rest_.data();
    if (skip(".")) skip_digits();
    if (skip("e-") || skip("e+")) skip_digits();
    require(rest_.data() != whole_end);  // as an integer, "-0" has no sign
    double number = 0;
#ifdef __cpp_lib_to_chars
    require(std::from_chars(first, rest_.data(), number).ec == std::errc());
#else  // Apple's library has no from_chars for doubles. Under a decimal comma, strtod stops early.
    const std::string digits(first, rest_.data());
    char* end = nullptr;
    number = std::strtod(digits.c_str(), &end);
    require(*end == '\0');
#endif
    return number;
  }

  std::string_view rest_;
  int64_t features_;
  const std::map<int64_t, int64_t>& levels_;
  TreeArrays arrays_;  // keeps its memory from tree to tree
};

}  // namespace

std::string write_rounds(const std::vector<std::vector<const Tree*>>& rounds) {
  Writer writer;
  writer.list(rounds, [&](const std::vector<const Tree*>& trees) {
    writer.list(trees, [&](const Tree* tree) { writer.tree(*tree); });
  });
  return std::move(writer.text);
}

std::optional<ParsedRounds> read_rounds(std::string_view text, size_t begin, int64_t features,
                                        const std::map<int64_t, int64_t>& levels) {
  Reader reader(text.substr(begin), features, levels);
  ParsedRounds parsed;
  try {
    reader.list([&] {
      std::vector<Tree>& trees = parsed.rounds.emplace_back();
      reader.list([&] { trees.push_back(reader.tree()); });
    });
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  parsed.end = text.size() - reader.unread();
  return parsed;
}

}  // namespace exactgbm
