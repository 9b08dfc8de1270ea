import numpy as np
import pytest

from HippoADLib.learning import regression
from HippoADLib.results import estimates


@pytest.fixture(scope="module")
def people():
    """Their ages, and estimates that are drawn halfway to the mean."""
    random = np.random.default_rng(0)
    ages = random.uniform(20, 80, 500)
    return ages, 50 + (ages - 50) / 2 + random.normal(0, 5, 500)


def prediction(score, people):
    target = {"name": "age", "unit": "years"} | regression.trend(people[1], people[0][:, None])
    return {"score": score, "model": {"target": target, "performance": {"mae": 8.4}}}


def test_a_gap_does_not_depend_on_age_as_the_plain_difference_does(people):
    ages, found = people
    model = prediction(0, people)
    gaps = [
        estimates.gap(model | {"score": x}, {"age": age})
        for age, x in zip(ages, found, strict=True)
    ]
    assert np.corrcoef(ages, found - ages)[0, 1] < -0.8
    assert abs(np.corrcoef(ages, gaps)[0, 1]) < 0.01 and np.std(gaps) == pytest.approx(5, rel=0.1)


@pytest.mark.parametrize(
    ("person", "ending"),
    [
        ({}, "by 8 years"),
        ({"age": 70}, "+10 years, where 95% lie within ±9 years"),
        ({"age": 91}, "to 79.8"),
    ],
)
def test_an_estimate_has_its_error_and_a_gap_only_at_an_age_that_was_seen(person, ending, people):
    sentence = estimates.estimate_sentence(prediction(70.0, people), person)
    assert sentence.startswith("Estimated age: 70 years, usually off by 8 years")
    assert sentence.endswith(ending)
