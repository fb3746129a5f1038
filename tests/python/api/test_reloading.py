"""`load_model` while other threads read."""

import sys

import numpy as np
import pytest

import exactgbm as egb

X = np.random.default_rng(0).normal(size=(40, 2))
LABELS = np.where(X[:, 0] > 0, "no", "yes"), np.digitize(X[:, 1], [-0.5, 0.5])
MODELS = [egb.XGBClassifier(n_estimators=2, n_jobs=1).fit(X, y) for y in LABELS]
FILES = [model.get_booster().save_raw() for model in MODELS]


def with_a_switch_at(step, work, switch):
    """Run `switch` as another thread might, once the work has been to `step` different lines.

    Return whether the work had so many lines. Only those that can reach a booster count.
    """
    lines = set()

    def trace(frame, event, _):
        module = frame.f_globals.get("__name__", "")
        if not module.startswith(
            ("exactgbm._api", "exactgbm._estimators", "exactgbm._model.state")
        ):
            return None
        if event == "line" and (line := (module, frame.f_lineno)) not in lines:
            if len(lines) == step:
                switch()
            lines.add(line)
        return trace

    former = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
        return len(lines) > step
    finally:
        sys.settrace(former)


READERS = {
    "predict": (egb.Booster, lambda model: model.predict(X)),
    "row": (egb.Booster, lambda model: model.predict_row(X[0])),
    "contributions": (egb.Booster, lambda model: model.predict(X, pred_contribs=True)),
    "labels": (egb.XGBClassifier, lambda model: model.predict(X)),
    "probabilities": (egb.XGBClassifier, lambda model: model.predict_proba(X)),
    "leaves": (egb.XGBClassifier, lambda model: model.apply(X)),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("interrupted", ["reading", "loading"])
def test_a_reader_gets_the_old_model_or_the_new_wherever_the_threads_switch(reader, interrupted):
    kind, read = READERS[reader]
    model, seen = kind(), []

    def load(number=1):
        model.load_model(FILES[number])

    def look():
        seen.append(np.asarray(read(model)).tolist())

    for number in (0, 1):
        load(number)
        look()
    old, new = seen
    work, switch = (look, load) if interrupted == "reading" else (load, look)
    step, reached = 0, True
    while reached:
        load(0)
        reached = with_a_switch_at(step, work, switch)
        assert seen[-1] in (old, new)
        look()
        assert seen[-1] == new or not reached
        step += 1
    assert step > 5


@pytest.mark.parametrize("bad", [FILES[1][:-20], egb.train({}, egb.DMatrix(X, X[:, 0])).save_raw()])
def test_a_failed_load_keeps_the_old_model(bad):
    model = egb.XGBClassifier()
    model.load_model(FILES[0])
    params = model.get_params()
    with pytest.raises(ValueError, match=r"JSON|not a classifier"):
        model.load_model(bad)
    assert model.predict(X).tolist() == MODELS[0].predict(X).tolist()
    assert model.get_params() == params
