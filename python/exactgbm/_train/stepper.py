"""Training in a user's own loop around `Booster.update` and `Booster.eval_set`."""

from collections.abc import Iterable

from .._data.dataset import Dataset
from .._model.state import BoosterState
from .evaluation import EvaluationSet, Score
from .gradients import BoundObjective
from .loop import run_rounds
from .session import Session


class Stepper:
    """Keeps the session and the evaluation sets between calls, so that each costs one round."""

    def __init__(self, state: BoosterState) -> None:
        self._state = state
        self._session: Session | None = None
        self._nthread: int | None = None  # as it was when the session began
        self._evaluated: dict[str, EvaluationSet] = {}

    def add_round(self, data: Dataset, obj: BoundObjective | None) -> None:
        state, session = self._state, self._session
        nthread = state.params.get("nthread")
        same_work = session is not None and session.data is data and nthread == self._nthread
        if session is None or not same_work or not session.is_current():
            session = self._session = Session(state, data, state.new_context(), obj=obj)
            self._nthread = nthread
        session.obj = obj
        try:
            run_rounds(state, session, rounds=1, callbacks=(), history={}, progress=False)
        finally:
            session.obj = None  # it may hold arrays of gradients
        state.forget_findings()

    def scores(self, evals: Iterable[EvaluationSet]) -> list[Score]:
        """Score all rounds. A set that was scored before under its name keeps its margins."""
        state = self._state.view()
        model, context = state.trained(), state.new_context()
        # Another thread that scores meanwhile finds none, and so never shares their margins.
        earlier, self._evaluated, evaluated = self._evaluated, {}, {}
        scores: list[Score] = []
        for given in evals:
            known = earlier.get(given.name, given)
            evaluated[given.name] = known = known if known.data is given.data else given
            known.custom_metric, known.output_margin = given.custom_metric, given.output_margin
            scores += known.scores(model, state.params, context)
            known.custom_metric = None  # it may hold the booster itself
        if self._session is not None:  # in a loop of `update`, the next call adds one round
            self._evaluated = earlier | evaluated
        return scores

    def reset(self) -> None:
        self._session, self._evaluated = None, {}
