#include <set>

#include "bindings/bindings.h"
#include "model/tree_builder.h"
#include "model/tree_json.h"
#include "runtime/errors.h"

namespace exactgbm::bindings {
namespace {

// Whatever is wrong with a value from a file is a ValueError, its type included.
template <class Number>
Number checked_number(const char* name, py::handle item) {
  try {
    if (!item.is_none()) return item.cast<Number>();
  } catch (const py::cast_error&) {
  }
  refuse("'", name, "' must hold ", std::is_integral_v<Number> ? "integers" : "numbers",
         " of at most 64 bits, but holds a value of type ", Py_TYPE(item.ptr())->tp_name);
}

template <class Number>
std::vector<Number> checked_numbers(const py::kwargs& arrays, const char* name) {
  if (!arrays.contains(name)) refuse("a tree has no '", name, "'");
  py::object items = arrays[name];
  if (py::isinstance<py::array>(items)) items = items.attr("tolist")();
  if (!py::isinstance<py::list>(items)) refuse("'", name, "' of a tree must be a list");
  std::vector<Number> numbers;
  for (const py::handle item : items) numbers.push_back(checked_number<Number>(name, item));
  return numbers;
}

Tree from_arrays(const py::object& output, const py::object& features, const py::kwargs& arrays) {
  return build_tree(
      checked_number<int64_t>("output", output), checked_number<int64_t>("features", features),
      {checked_numbers<int64_t>(arrays, "left"), checked_numbers<int64_t>(arrays, "feature"),
       checked_numbers<double>(arrays, "threshold"), checked_numbers<double>(arrays, "value"),
       checked_numbers<double>(arrays, "gain"), checked_numbers<double>(arrays, "cover"),
       checked_numbers<int64_t>(arrays, "missing_left"),
       checked_numbers<int64_t>(arrays, "categorical"),
       checked_numbers<int64_t>(arrays, "category_starts"),
       checked_numbers<int64_t>(arrays, "categories"),
       arrays.contains("needs_float64") ? checked_numbers<int64_t>(arrays, "needs_float64")
                                        : std::vector<int64_t>()});
}

template <class Field>
Array<Field> field_of_nodes(const Tree& tree, Field Node::* field) {
  Array<Field> array(tree.nodes.size());
  Field* next = array.mutable_data();
  for (const Node& node : tree.nodes) *next++ = node.*field;
  return array;
}

py::dict to_arrays(const Tree& tree) {
  std::vector<int64_t> starts{0};
  std::vector<Category> categories;
  for (const Node& node : tree.nodes) {
    if (!node.is_leaf() && node.categorical) {
      categories.insert(categories.end(), tree.listed(node).begin(), tree.listed(node).end());
    }
    starts.push_back(std::ssize(categories));
  }
  py::dict arrays;
  arrays["left"] = field_of_nodes(tree, &Node::left);
  arrays["feature"] = field_of_nodes(tree, &Node::feature);
  arrays["threshold"] = field_of_nodes(tree, &Node::threshold);
  arrays["value"] = field_of_nodes(tree, &Node::value);
  arrays["gain"] = field_of_nodes(tree, &Node::gain);
  arrays["cover"] = field_of_nodes(tree, &Node::cover);
  arrays["missing_left"] = field_of_nodes(tree, &Node::missing_left);
  arrays["categorical"] = field_of_nodes(tree, &Node::categorical);
  arrays["needs_float64"] = field_of_nodes(tree, &Node::needs_float64);
  arrays["category_starts"] = Array<int64_t>(starts.size(), starts.data());
  arrays["categories"] = Array<Category>(categories.size(), categories.data());
  return arrays;
}

// The caller's lists keep the trees alive, and the GIL keeps the lists as they are.
using TreeList = std::vector<const Tree*>;

void check_present(const TreeList& trees) {
  if (std::ranges::count(trees, nullptr) > 0) refuse("None is not a tree");
}

std::set<FeatureIndex> split_features(const TreeList& trees) {
  check_present(trees);
  std::set<FeatureIndex> features;
  for (const Tree* tree : trees) {
    for (const Node& node : tree->nodes) {
      if (!node.is_leaf()) features.insert(node.feature);
    }
  }
  return features;
}

Tree scaled(Tree tree, double factor) {
  for (Node& node : tree.nodes) node.value = node.value * factor + 0.0;
  return tree;
}

py::bytes rounds_to_json(const std::vector<TreeList>& rounds) {
  std::ranges::for_each(rounds, check_present);
  return write_rounds(rounds);
}

py::object rounds_from_json(const py::bytes& text, size_t begin, int64_t features,
                            const std::map<int64_t, int64_t>& levels) {
  std::optional<ParsedRounds> parsed = read_rounds(std::string_view(text), begin, features, levels);
  if (!parsed) return py::none();
  return py::make_tuple(std::move(parsed->rounds), parsed->end);
}

}  // namespace

void bind_tree(py::module_& module) {
  py::class_<Tree>(module, "Tree")
      .def_readonly("output", &Tree::output)
      .def("__len__", [](const Tree& tree) { return tree.nodes.size(); })
      .def("scaled", &scaled, py::arg("factor"))
      .def("arrays", &to_arrays)
      .def_static("from_arrays", &from_arrays, py::arg("output"), py::arg("features"));
  module.def("split_features", &split_features);
  module.def("rounds_to_json", &rounds_to_json);
  module.def("rounds_from_json", &rounds_from_json);
}

}  // namespace exactgbm::bindings
