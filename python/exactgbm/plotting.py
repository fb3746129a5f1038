"""The names that XGBoost's programs import from `xgboost.plotting`."""

from ._plots.charts import plot_importance
from ._plots.graphviz import to_graphviz
from ._plots.tree import plot_tree

__all__ = ["plot_importance", "plot_tree", "to_graphviz"]
