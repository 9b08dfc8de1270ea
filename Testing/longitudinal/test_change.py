import csv

import numpy as np
import pytest

from HippoADLib.cli.main import main
from HippoADLib.imaging.reading import read_image
from HippoADLib.imaging.resampling import sample
from HippoADLib.results.result import read_result
from HippoADLib.surfaces.polydata import read_scalars
from HippoADLib.workflows.change import change
from Testing.helpers import saved
from Utilities.segmenter.spoiling import shaken


def run(folder, *lines):
    """The status, and each person's row."""
    (folder / "visits.csv").write_text("\n".join(lines), encoding="utf-8")
    words = ["change", folder / "visits.csv", "--aligned", "--jobs", "1", "--out", folder / "out"]
    status = main(list(map(str, words)))
    with (folder / "out/change.csv").open(encoding="utf-8") as table:
        return status, {row["person"]: row for row in csv.DictReader(table)}


@pytest.fixture(scope="module")
def cohort(data, tmp_path_factory):
    """Real rescans, and each way in which visits go wrong."""
    folder = tmp_path_factory.mktemp("cohort")
    first, again, other = (
        data / f"oasis_slabs/images/OAS1_{name}.nii.gz"
        for name in ("0061_MR1", "0061_MR2", "0145_MR1")
    )
    slab = read_image(again)
    values = slab.data.astype(np.float32)
    copy = saved(slab.with_data(values * 3), folder / "copy.nii")
    flat = saved(slab.with_data(values**0.6), folder / "flat.nii")
    # The cross-section is 4% smaller within 12 mm of the left hippocampus.
    points = slab.grid.points()
    outward = (points - (-27, 0, -14)) * (1, 0, 1)
    near = np.clip(2 - np.linalg.norm(outward, axis=-1, keepdims=True) / 12, 0, 1)
    pulled = (points + 0.02 * near * outward).reshape(-1, 3)
    smaller = sample(slab.with_data(values), pulled, order=3).reshape(values.shape)
    smaller = saved(slab.with_data(smaller.clip(0)), folder / "smaller.nii")
    visits = {
        "forward": [(first, "2020-01-01"), (again, "2022-01-01")],
        "backward": [(first, "2022-01-01"), (again, "2020-01-01")],
        "=two people": [(first, "2020-01-01"), (other, "2021-01-01")],
        "twice": [(again, "2020-01-01"), (copy, "2021-01-01")],
        "undated": [(first, ""), (again, "")],
        "unlike": [(first, "2020-01-01"), (flat, "2021-01-01")],
        "alone": [(first, "2020-01-01")],
        "long": [
            (smaller, "2022-01-01"),
            (other, "2023-01-01"),
            ("absent.nii", "2024-01-01"),
            (first, "2020-01-01"),
            (again, "2021-01-01"),
        ],
    }
    lines = [f"{name},{scan},{day},drug" for name, own in visits.items() for scan, day in own]
    return folder, *run(folder, "id,image,date,Arm", *lines)


def test_a_planted_loss_is_found_on_its_side_only(planted):
    folder, truth = planted
    figures = read_result(folder).measurements
    assert figures["left_percent"] == pytest.approx(truth, abs=0.5)
    assert figures["right_percent"] == pytest.approx(0, abs=0.5)
    assert figures["left_percent_per_year"] == pytest.approx(figures["left_percent"] / 2, abs=0.01)
    assert all(-6 < figures[f"left_{part}_percent"] < -2 for part in ("head", "body", "tail"))
    assert figures["drift_percent"] < 0.3


def test_the_map_moves_inward_by_the_lost_volume_over_the_area(planted):
    left, right = (read_scalars(planted[0] / f"change_{side}.vtp") for side in ("left", "right"))
    assert left["change_mm"].mean() == pytest.approx(-0.04 * 3700 / 1750, abs=0.025)
    assert abs(right["change_mm"].mean()) < 0.015
    assert left["change_mm_per_year"] == pytest.approx(left["change_mm"] / 2)


def test_the_visits_are_written_aligned_and_on_the_percentile_chart(planted):
    first, last = (read_image(planted[0] / f"visit_{n}.nrrd").data.ravel() for n in (1, 2))
    assert np.corrcoef(first, last)[0, 1] > 0.99
    assert [visit["age"] for visit in read_result(planted[0]).change["visits"]] == [70, 72]
    page = (planted[0] / "report.html").read_text(encoding="utf-8")
    assert page.count("<circle") == 4
    assert "beyond the noise" in page


def test_a_rescan_is_within_the_noise_and_swapping_only_turns_the_sign(cohort):
    forward, backward = (cohort[2][name] for name in ("forward", "backward"))
    assert (forward["status"], forward["beyond_noise"], forward["Arm"]) == ("ok", "no", "drug")
    assert float(forward["years"]) == pytest.approx(2, abs=0.01)
    for column in ("left_percent", "right_percent"):
        assert 0 < abs(float(forward[column])) < 1.5
        assert float(forward[column]) == -float(backward[column])


@pytest.mark.parametrize(
    ("person", "cause"),
    [
        ("'=two people", "two different people"),
        ("twice", "same scan"),
        ("undated", "nothing tells the interval"),
        ("unlike", "protocols are too unlike"),
        ("alone", "only one scan"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_its_cause(cohort, person, cause):
    _, status, rows = cohort
    assert (status, rows[person]["status"], rows[person]["left_percent"]) == (1, "refused", "")
    assert cause in rows[person]["message"]


def test_bad_visits_do_not_lose_the_others_and_three_give_a_slope(cohort):
    row = cohort[2]["long"]
    assert (row["status"], row["visits"], row["beyond_noise"]) == ("ok", "3", "yes")
    assert "no such file" in row["message"]
    assert "different people" in row["message"]
    rescan = float(cohort[2]["forward"]["left_percent"])
    assert float(row["left_percent"]) - rescan == pytest.approx(-4, abs=0.6)
    # With even steps, the middle visit has no say in the slope.
    slope, rate = (float(row[f"left_{n}percent_per_year"]) for n in ("slope_", ""))
    assert slope == pytest.approx(rate, abs=0.02)


def test_a_second_run_adds_to_the_table_and_measures_nobody_again(cohort):
    folder, _, before = cohort
    lines = (folder / "visits.csv").read_text(encoding="utf-8").splitlines()
    stored = folder / "out/people/forward/result.json"
    written = stored.stat().st_mtime_ns
    assert run(folder, *lines[:3]) == (0, before)
    assert stored.stat().st_mtime_ns == written


def test_scans_that_are_out_of_reach_cost_no_earlier_result(cohort):
    folder, _, before = cohort
    lines = ("id,image,date", "backward,gone/a.nii,2020-01-01", "backward,gone/b.nii,2022-01-01")
    status, rows = run(folder, *lines)
    assert (status, rows["backward"]["left_percent"]) == (1, before["backward"]["left_percent"])
    assert "earlier result" in rows["backward"]["message"]
    assert run(folder, "id,image", "alone,gone.nii")[1]["backward"] == before["backward"]


def test_noise_in_one_scan_alone_widens_the_limit_and_is_no_change(data, tmp_path):
    path = data / "oasis_slabs/images/OAS1_0061_MR1.nii.gz"
    slab = read_image(path)
    noise = np.random.default_rng(0).normal(
        0, 0.1 * np.median(slab.data[slab.data > 0]), slab.data.shape
    )
    noisy = saved(slab.with_data((slab.data + noise).clip(1) * (slab.data > 0)), tmp_path / "b.nii")
    row = run(tmp_path, "id,image,visit", f"p,{path},bl", f"p,{noisy},m12")[1]["p"]
    assert (row["status"], row["beyond_noise"]) == ("ok", "no")
    assert float(row["left_noise_percent"]) > 2
    assert all(abs(float(row[f"{side}_percent"])) < 1.5 for side in ("left", "right"))


def test_motion_in_one_scan_widens_the_limit_and_is_no_change(data, tmp_path):
    path = data / "freesurfer/sub-0001/mri/orig.mgz"
    scan = read_image(path)
    moved = shaken(scan.with_data(scan.data.astype("f4")), 2, 0.5, np.random.default_rng(0))
    change([path, saved(moved, tmp_path / "later.nii")], tmp_path / "out", interval=1)
    (row,) = csv.DictReader((tmp_path / "out/change.csv").read_text().splitlines())
    assert (row["status"], row["beyond_noise"]) == ("ok", "no")
    assert max(abs(float(row[f"{side}_percent"])) for side in ("left", "right")) > 3
    assert "more motion" in row["message"]
