import numpy as np
import pytest
from scipy import ndimage, stats
from sklearn.linear_model import LinearRegression

from HippoADLib.errors import HippoADError
from HippoADLib.statistics.permutation import Design


def test_two_groups_are_scipys_t_test_and_its_permutation_test():
    random, group = np.random.default_rng(0), np.arange(10) % 2
    values = random.normal(size=(10, 6)) + group[:, None] * np.linspace(0, 2.5, 6)
    found = Design.of(group * 1.0, np.zeros((10, 0))).test(values, 20_000, 0)
    expected = stats.ttest_ind(values[group == 1], values[group == 0])
    np.testing.assert_allclose([found.t, found.p], [expected.statistic, expected.pvalue])
    np.testing.assert_allclose(found.effect + found.margin, expected.confidence_interval().high)

    def largest(first, second):
        return np.abs(stats.ttest_ind(values[first], values[second]).statistic).max()

    people = [np.flatnonzero(group == each) for each in (0, 1)]
    exact = stats.permutation_test(people, largest, vectorized=False).null_distribution
    reached = (exact[:, None] >= np.abs(found.t) - 1e-9).mean(0)
    np.testing.assert_allclose(found.corrected_p, reached, atol=0.012)


def test_the_effect_is_scikit_learns_whatever_the_covariates_scale_or_repeat():
    random = np.random.default_rng(1)
    sites, size = np.eye(3)[np.arange(40) % 3], random.normal(1.5e6, 1e5, 40)
    age, values = size / 1e4 + random.normal(0, 9, 40), random.normal(size=(40, 5))
    values[:, 0] = 3.0
    found = Design.of(age, np.c_[sites, size, np.ones(40)]).test(values, 100, 0)
    expected = LinearRegression().fit(np.c_[age, sites[:, 1:], size / 1e5], values).coef_[:, 0]
    np.testing.assert_allclose(found.effect, expected, atol=1e-9)
    assert (found.degrees_of_freedom, found.corrected_p[0]) == (35, 1)


def test_about_one_null_draw_in_twenty_is_significant_though_a_confounder_acts():
    random, significant = np.random.default_rng(2), []
    for seed in range(400):
        age = random.normal(size=30)
        group = (age + random.normal(size=30) > 0.5) * 1.0
        skewed = ndimage.gaussian_filter1d(random.exponential(size=(30, 60)), 2)
        found = Design.of(group, age[:, None]).test(skewed + age[:, None], 200, seed)
        significant.append(found.corrected_p.min() < 0.05)
    assert 0.025 < np.mean(significant) < 0.075


def test_a_model_with_too_few_people_is_refused():
    with pytest.raises(HippoADError, match="too few"):
        Design.of(np.arange(5.0), np.arange(5.0)[:, None] ** 2)
