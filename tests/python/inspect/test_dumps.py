import json

import numpy as np
import pandas as pd
import pytest
import xgboost

import exactgbm as egb
from samples import PLAIN, frame, frame_booster

X = np.array([[1.0, 0], [2, 0], [3, 0], [4, 0], [3, 1], [4, 1]])
Y = [0, 0, 4, 4, 10, 10]


def small(library=egb, **options):
    params = {"eta": 1, "lambda": 0, "base_score": 0, "tree_method": "exact"}
    return library.train(params, library.DMatrix(X, Y, **options), 1)


def test_the_text_dump_has_xgboosts_layout():
    assert small().get_dump() == [
        "0:[f1<0.5] yes=1,no=2,missing=1\n"
        "\t1:[f0<2.5] yes=3,no=4,missing=3\n"
        "\t\t3:leaf=0.0\n"
        "\t\t4:leaf=4.0\n"
        "\t2:leaf=10.0\n"
    ]
    lines = small().get_dump(with_stats=True)[0].splitlines()
    assert lines[1] == "\t1:[f0<2.5] yes=3,no=4,missing=3,gain=8.0,cover=4.0"
    assert lines[4] == "\t2:leaf=10.0,cover=2.0"


def test_the_json_dump_and_the_table_are_xgboosts_with_half_the_gain():
    ours, theirs = small(), small(xgboost)
    as_json = [json.loads(booster.get_dump(dump_format="json")[0]) for booster in (ours, theirs)]
    assert as_json[0] == as_json[1]
    table, expected = ours.trees_to_dataframe(), theirs.trees_to_dataframe()
    table.loc[table["Feature"] != "Leaf", "Gain"] *= 2
    assert table["Category"].isna().all()
    expected = expected.astype(object).where(expected.notna(), np.nan)
    columns = [name for name in table if name != "Category"]
    pd.testing.assert_frame_equal(table[columns], expected[columns], check_dtype=False, rtol=1e-6)


@pytest.mark.parametrize("kind", ["weight", "gain", "cover", "total_gain", "total_cover"])
def test_importance_sums_up_the_table(kind):
    booster = frame_booster(3)
    splits = booster.trees_to_dataframe().query("Feature != 'Leaf'").groupby("Feature")
    column = splits["Gain" if "gain" in kind else "Cover"]
    expected = column.agg({"weight": "count", "gain": "mean", "cover": "mean"}.get(kind, "sum"))
    assert booster.get_score(importance_type=kind) == pytest.approx(expected.to_dict())
    assert list(booster.get_fscore()) == ["size", "town", "note"]


def test_following_the_json_dump_gives_the_predictions(tmp_path):
    def leaf(node, row):
        while "leaf" not in node:
            value, condition = row[node["split"]], node["split_condition"]
            if pd.isna(value):
                way = "missing"
            elif isinstance(condition, list):
                way = "yes" if value in condition else "no"
            else:
                way = "yes" if value < float(condition) else "no"
            (node,) = (child for child in node["children"] if child["nodeid"] == node[way])
        return node["leaf"]

    booster, table = frame_booster(), frame()[0]
    booster.dump_model(path := tmp_path / "dump.json", dump_format="json", with_stats=True)
    first, second = json.loads(path.read_text("utf-8"), parse_constant=pytest.fail)
    (intercept,) = json.loads(booster.save_raw())["intercepts"]
    followed = [intercept + leaf(first, r) + leaf(second, r) for r in table.to_dict("records")]
    np.testing.assert_array_equal(followed, booster.predict(table))


@pytest.mark.parametrize(
    "name", ["a<b]", 'say "x"', "two\nlines", "back\\slash", "a\u2028b", "\ud800"]
)
def test_any_name_stays_text(name, tmp_path):
    booster = small(feature_names=["plain 名前", name])
    booster.dump_model(path := tmp_path / "dump.txt")
    lines = path.read_text(encoding="utf-8").splitlines()
    assert len(lines) == 6 and lines[0] == "booster[0]:" and "[plain 名前<2.5]" in lines[2]
    assert json.JSONDecoder().raw_decode(lines[1].removeprefix("0:["))[0] == name
    assert json.loads(booster.get_dump(dump_format="json")[0])["split"] == name
    assert egb.Booster(model_file=booster.save_raw()).feature_names[1] == name


def test_categories_are_dumped_by_name():
    towns = pd.DataFrame({"town": ["a,b", "Oslo", "Bonn", None]})
    booster = egb.train(PLAIN, egb.DMatrix(towns, [1, 1, 0, 0]), 1)
    assert booster.get_dump()[0].startswith('0:[town:{Oslo,"a,b"}] yes=2,no=1,missing=1\n')
    assert booster.trees_to_dataframe()["Category"][0] == ["Oslo", "a,b"]


def test_a_feature_map_names_the_features(tmp_path):
    (path := tmp_path / "map.txt").write_bytes("\ufeff0\tmy age\tq\r\n1 city i\r\n\r\n".encode())
    assert small().get_score(path) == {"my age": 1, "city": 1}
    path.write_text("0\tage\tq\n")
    with pytest.raises(ValueError, match="names 1 features, but the model has 2"):
        small().get_dump(path)


def test_a_tree_deeper_than_the_recursion_limit_loads_and_dumps():
    depth, document = 3000, json.loads(small().save_raw())
    left = [node + 1 if node % 2 == 0 and node < 2 * depth else -1 for node in range(2 * depth + 1)]
    document["rounds"][0][0] = {
        "output": 0,
        "left": left,
        "feature": [min(child, 0) for child in left],
        **{key: [0] * len(left) for key in ("missing_left", "threshold", "gain", "cover")},
        "value": list(range(len(left))),
    }
    booster = egb.Booster(model_file=json.dumps(document).encode())
    assert booster.predict(X[:1]) == [2 * depth]
    assert booster.get_dump(dump_format="json")[0].endswith("}" + "]}" * depth)
    assert booster.get_dump()[0].count("\n") == len(left)
