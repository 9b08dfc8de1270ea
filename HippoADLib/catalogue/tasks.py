"""What a model can be trained to predict.

A scan's target is a few numbers, of which the first is 1 for a patient and 0 for a control. A task
without `groups` has one number, from a column that the user names.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    """`reader` names a function in `cohort/outcomes.py`, `objective` one in `learning/tasks.py`.

    `columns` name a target's numbers, and `groups` class 0 and class 1. A fold needs some people
    of each class in `needed`, and folds are balanced by `confounders`. `metrics` are those on a
    model's card, and the first compares models. `chance` is a metric and its value for a model that
    knows nothing. `extra` is the optional install that training and evaluating need.
    Unless it `stops_early`, a network trains for all its epochs.
    """

    reader: str
    objective: str
    columns: tuple[str, ...]
    groups: tuple[str, ...]
    needed: tuple[int, ...]
    confounders: tuple[str, ...]
    metrics: tuple[str, ...]
    chance: tuple[str, float]
    score_meaning: str
    extra: str = ""
    stops_early: bool = True

    @property
    def headline(self) -> str:
        return self.metrics[0]


TASKS = {
    "diagnosis": Task(
        reader="diagnoses",
        objective="classification",
        columns=("dementia",),
        groups=("controls", "with dementia"),
        needed=(0, 1),
        confounders=("age", "sex"),
        metrics=("auc", "bacc"),
        chance=("auc", 0.5),
        score_meaning="0 is like the controls, 1 like the people with dementia",
    ),
    "prognosis": Task(
        reader="times_to_dementia",
        objective="cox_regression",
        columns=("event", "time_months"),
        groups=("censored", "with an event"),
        needed=(1,),
        confounders=("age", "sex", "education"),
        metrics=("c_index",),
        chance=("c_index", 0.5),
        score_meaning="the chance of getting dementia before the cohort's average person does",
        extra="prognosis",
    ),
    "regression": Task(
        reader="numbers",
        objective="least_squares",
        columns=("target",),
        groups=(),
        needed=(),
        confounders=("age", "sex"),
        metrics=("mae", "r"),
        chance=("r", 0.0),
        score_meaning="an estimate, in the target's unit",
        # On IXI, the validation error of folds that had stalled for ten epochs fell further, from
        # 8.4 to 7.7 years, as the learning rate decayed.
        stops_early=False,
    ),
}

METRIC_LABELS = {
    "auc": "AUC",
    "c_index": "C-index",
    "bacc": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "mae": "Mean absolute error",
    "r": "Correlation",
}
