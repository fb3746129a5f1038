"""XGBoost's files: what the small models of each release do not happen to show."""

import json
import struct
import zipfile

import numpy as np
import pytest

import exactgbm as egb
from xgboost_models import ARCHIVES

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def content_of(name, release="3.2.0"):
    with zipfile.ZipFile(ARCHIVES / f"{release}.zip") as archive:
        return archive.read(name)


def parts_of(name, release="3.2.0"):
    """Return a stored model's document, and the learner and the forest within it."""
    document = json.loads(content_of(f"{name}.json", release))
    return document, document["learner"], document["learner"]["gradient_booster"]["model"]


def load(document):
    return egb.Booster(model_file=json.dumps(document).encode())


def first_tree(document):
    return json.loads(load(document).save_raw())["rounds"][0][0]


def test_a_tree_belongs_where_its_id_says_wherever_it_stands():
    document, _, forest = parts_of("multi-softprob")
    expected = load(document).save_raw()
    forest["trees"].reverse()
    assert load(document).save_raw() == expected


def test_two_trees_with_one_id_are_refused():
    document, _, forest = parts_of("lossguide")
    forest["trees"][1]["id"] = 0
    with pytest.raises(ValueError, match="that of another tree"):
        load(document)


def test_nodes_keep_their_numbers_in_a_tree_grown_by_gain():
    document, _, forest = parts_of("lossguide")
    left = forest["trees"][0]["left_children"]
    children = [child for child in left if child >= 0]
    assert children != sorted(children)  # numbering level by level would change them
    assert first_tree(document)["left"] == left


def test_a_split_holds_the_mean_of_its_leaves_by_cover():
    tree = first_tree(parts_of("lossguide")[0])
    is_leaf = np.array(tree["left"]) < 0
    mean = np.average(np.array(tree["value"])[is_leaf], weights=np.array(tree["cover"])[is_leaf])
    assert tree["value"][0] == pytest.approx(mean)


def test_a_cover_just_below_zero_counts_as_zero():
    document, _, forest = parts_of("lossguide")
    forest["trees"][0]["sum_hessian"][-1] = -1e-9
    assert first_tree(document)["cover"][-1] == 0


def test_the_order_and_repeats_of_a_splits_categories_do_not_matter():
    document, _, forest = parts_of("categories")
    expected, tree = load(document).save_raw(), forest["trees"][0]
    assert (tree["categories"], tree["categories_sizes"]) == ([1, 2, 4, 1, 1], [3, 1, 1])
    tree["categories"] = [4, 1, 2, 1, 1, 1]
    tree["categories_segments"], tree["categories_sizes"] = [0, 4, 5], [4, 1, 1]
    assert load(document).save_raw() == expected


@pytest.mark.parametrize("tree", [0, 1])
def test_a_feature_without_names_has_the_highest_code_of_any_tree(tree):
    document, _, forest = parts_of("categories")
    del forest["cats"]
    forest["trees"][tree]["categories"][2] = 9
    content = load(document).save_raw()
    assert json.loads(content)["schema"]["types"][0] == {"feature": 1, "kind": "code", "count": 10}
    assert egb.Booster(model_file=content).save_raw() == content


def test_too_few_feature_types_are_refused():
    document, learner, _ = parts_of("categories")
    del learner["feature_types"][0]
    with pytest.raises(ValueError, match="2 feature types for 3 features"):
        load(document)


def test_too_few_lists_of_category_names_are_refused():
    document, _, forest = parts_of("categories")
    forest["cats"]["enc"].pop()
    with pytest.raises(ValueError, match="2 entries for 3 features"):
        load(document)


@pytest.mark.parametrize("release", ["3.2.0", "3.3.0"])
def test_names_outside_ascii_are_distrusted_before_3_4_even_if_they_decode(release):
    document, _, forest = parts_of("categories", release)
    forest["cats"]["enc"][1]["values"][:2] = memoryview("Ö".encode()).cast("b").tolist()
    with pytest.warns(UserWarning, match="damaged the non-ASCII category names"):
        load(document)
    document["version"] = [3, 4, 0]
    assert json.loads(load(document).save_raw())["schema"]["types"][0]["levels"][0] == "Ölo"


def test_an_old_file_tells_its_parallel_trees_by_its_tree_limit():
    document, learner, _ = parts_of("reg-squarederror", "1.5.2")
    learner["attributes"] = {"best_iteration": "0", "best_ntree_limit": "2"}
    booster = load(document)
    assert booster.num_boosted_rounds() == 1
    assert json.loads(booster.save_raw())["imported_params"] == {"num_parallel_tree": 2}


def test_a_single_round_past_the_best_is_enough_for_the_warning():
    document, learner, _ = parts_of("reg-squarederror")
    learner["attributes"] = {"best_iteration": "0"}
    with pytest.warns(UserWarning, match="first 1 rounds.*uses all 2"):
        load(document)


def test_the_old_name_of_squared_error_is_read():
    document, learner, _ = parts_of("reg-squarederror", "1.0.2")
    expected = load(document).save_raw()
    learner["objective"]["name"] = "reg:linear"
    assert load(document).save_raw() == expected


@pytest.mark.parametrize(("version", "probability"), [([3, 1, 0], 1e-9), ([3, 2, 0], 1e-6)])
def test_a_tiny_base_score_is_clipped_only_from_3_2_on(version, probability):
    document, learner, _ = parts_of("binary-logistic")
    document["version"], learner["learner_model_param"]["base_score"] = version, "[1E-9]"
    margin = np.log(probability / (1 - probability))
    assert json.loads(load(document).save_raw())["intercepts"] == pytest.approx([margin])


@pytest.mark.parametrize(("marker", "layout"), [(b"i", "b"), (b"I", "h"), (b"l", "i"), (b"L", "q")])
def test_each_signed_integer_of_ubjson_can_name_a_negative_category(marker, layout):
    content = content_of("categories.ubj")
    values = b"#L" + struct.pack(">q", 3)
    stored = b"[$L" + values + struct.pack(">3q", 30, 10, 20)
    assert content.count(stored) == 1
    negative = b"[$" + marker + values + struct.pack(f">3{layout}", -30, 10, 20)
    booster = egb.Booster(model_file=content.replace(stored, negative))
    assert json.loads(booster.save_raw())["schema"]["types"][1]["levels"] == [-30, 10, 20]


def test_two_ubjson_files_joined_together_are_refused():
    with pytest.raises(ValueError, match="bytes follow the document's end"):
        egb.Booster(model_file=content_of("reg-gamma.ubj") + content_of("dart.ubj"))


def test_a_repeated_key_in_ubjson_is_refused():
    with pytest.raises(ValueError, match="'learner' appears twice"):
        egb.Booster(model_file=b"{i\x07learner{}" + content_of("reg-gamma.ubj")[1:])


def test_a_ubjson_file_may_open_with_a_count_of_its_members():
    content = content_of("reg-gamma.ubj")
    counted = b"{#i\x02" + content[1:-1]
    assert egb.Booster(model_file=counted).save_raw() == egb.Booster(model_file=content).save_raw()
