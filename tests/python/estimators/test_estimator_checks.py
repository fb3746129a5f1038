"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import exactgbm as egb

ESTIMATORS = [
    kind(n_estimators=10, n_jobs=1)
    for kind in (egb.ExactGBMRegressor, egb.ExactGBMClassifier, egb.ExactGBMRanker)
] + [kind(effort=0.3, n_jobs=1) for kind in (egb.AutoRegressor, egb.AutoClassifier)]
CHECKS_WITH_ROW_WEIGHTS = [
    "check_sample_weights_not_overwritten",
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
]


def expected_failures(estimator):
    failures = {
        "check_dtype_object": "a dict in a cell is a TypeError, as the check wants, but the "
        "message names the column instead of repeating NumPy's words",
    }
    if isinstance(estimator, egb.ExactGBMRanker):
        reason = "a ranker weighs whole queries, and the check weighs one query's rows differently"
        failures |= dict.fromkeys(CHECKS_WITH_ROW_WEIGHTS, reason)
    return failures


@pytest.mark.filterwarnings("ignore:no tree split", "ignore:there is no group")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_check(estimator, check):
    check(estimator)
