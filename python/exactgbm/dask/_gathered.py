"""A custom metric needs all predictions in one place, so it runs on the client."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from distributed import Client

from .._api.booster import Booster, model_of
from .._api.dmatrix import DMatrix, dataset_of, matrix_of
from .._api.functions import CustomMetric, evaluation_sets
from .._data.dataset import Dataset
from .._data.dense import Dense
from .._data.joining import joined_targets
from .._model.model import Margins, Model
from .._train.evaluation import Score
from ._matrix import Spread
from ._partition import targets_of


def without_features(client: Client, table: Spread) -> DMatrix:
    """Return the table's labels, weights and groups. Its features are all missing."""
    targets = joined_targets(client.gather(client.map(targets_of, table.partitions)))
    empty = dataset_of(table.empty.matrix).features
    cells = Dense(np.broadcast_to(np.float32("nan"), (targets.rows, empty.schema.features)))
    return matrix_of(Dataset(replace(empty, cells=cells), targets), DMatrix)


class GatheredSets:
    """The evaluation sets as the client sees them, which is enough for a `MetricTrial`."""

    def __init__(
        self,
        client: Client,
        booster: Booster,
        tables: Mapping[str, Spread],
        custom_metric: CustomMetric,
        obj: object,
    ) -> None:
        self._booster, self._tables, self.obj = booster, tables, obj
        pairs = [(without_features(client, table), name) for name, table in tables.items()]
        self.evals = evaluation_sets(pairs, custom_metric, output_margin=obj is not None)

    @property
    def model(self) -> Model:
        return model_of(self._booster)

    def training_margins(self) -> None:
        return None

    def with_custom_scores(
        self, scores: list[Score], margins: Sequence[Margins], orders: Sequence[list[int]]
    ) -> list[Score]:
        """Each set's `margins` hold its partitions in the order that `orders` gives."""
        result = []
        for its, shuffled, order in zip(self.evals, margins, orders, strict=True):
            sizes = [self._tables[its.name].summaries[number].rows for number in order]
            blocks = np.split(shuffled, np.cumsum(sizes)[:-1], axis=1)
            its.latest_margins = np.hstack([blocks[place] for place in np.argsort(order)])
            own = [score for score in scores if score[0] == its.name]
            result += its.with_custom_scores(own, self.model, its.latest_margins)
        return result
