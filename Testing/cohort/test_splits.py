import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from HippoADLib.cohort.propensity import imbalance, propensity_scores
from HippoADLib.cohort.splits import group_scans, split_by_person


@pytest.mark.parametrize("seed", range(4))
def test_no_person_crosses_a_split_and_each_is_tested_once(seed):
    random = np.random.default_rng(seed)
    people = random.integers(60, size=150)
    classes, confounders = (people % 3 == 0).astype(float), random.normal(size=(150, seed))
    confounders[::7] = np.nan
    folds = split_by_person(people, classes, confounders, 5, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(150))
    for fold in folds:
        parts = (fold.training, fold.validation, fold.test)
        assert sum(len(set(people[part])) for part in parts) == len(set(people))
        assert all(set(classes[part]) == {0, 1} for part in parts)


def test_scans_that_are_linked_by_id_or_by_image_are_one_person():
    a, b, c, d, e = group_scans(list("xxyzw"), list("12234"))
    assert a == b == c and len({c, d, e}) == 3


@pytest.mark.parametrize("seed", range(3))
def test_the_propensity_gap_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    confounders, held = random.normal(size=(100, 3)), random.permutation(100) < 20
    expected = LogisticRegression(tol=1e-8).fit(confounders, ~held).predict_proba(confounders)[:, 1]
    np.testing.assert_allclose(propensity_scores(confounders, held[None])[0], expected, atol=1e-3)
    gaps = np.percentile(expected[held], range(101)) - np.percentile(expected[~held], range(101))
    assert imbalance(confounders, held[None])[0] == pytest.approx(np.abs(gaps).max(), abs=1e-3)


def test_balancing_brings_the_folds_mean_ages_together():
    age, people = np.random.default_rng(0).normal(72, 8, (100, 1)), np.arange(100)

    def spread(confounders):
        folds = split_by_person(people, people % 2, confounders, 5, seed=0)
        return np.ptp([age[fold.test].mean() for fold in folds])

    assert spread(age) < 1 < 2 < spread(age[:, :0])
