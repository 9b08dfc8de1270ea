"""From a scan and an age to percentiles, the deviation map and the page."""

import csv
import re
from dataclasses import replace

import numpy as np
import pytest

from HippoADLib import resources
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.simulation import depth_inside, peeled
from HippoADLib.errors import HippoADError, TableError
from HippoADLib.imaging.image import transform_points
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.pipeline.measurements import measure
from HippoADLib.pipeline.norm_comparison import compare_with_norms
from HippoADLib.pipeline.person import person_in, with_entered, with_header
from HippoADLib.results.listing import read_rows
from HippoADLib.statistics.norms_file import load_norms
from HippoADLib.surfaces.polydata import read_scalars
from HippoADLib.workflows.compare import compare
from HippoADLib.workflows.extract import extract
from HippoADLib.workflows.norms import norms
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.segment import segment
from Testing.helpers import distances, page_text, saved

SAMPLE = resources.SAMPLE_SCAN


def compared(subject, person, with_surface=False):
    bundled = load_norms(resources.NORMS)
    return compare_with_norms(subject, measure(subject), person, bundled, with_surface)


def test_a_table_gives_percentiles_and_its_own_columns_come_through(tmp_path):
    (table := tmp_path / "cohort.csv").write_text(
        f"id,image,Age,Sex,site,score,=note\na,{SAMPLE},28,M,007,1.50,=1+1\n"
    )
    (result,) = extract(table, tmp_path)
    (row,) = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert list(row.items())[-3:] == [("site", "007"), ("input_score", "1.50"), ("'=note", "'=1+1")]
    assert (row["age"], row["sex"], row["score"], row["norms"]) == ("28.0", "M", "", "IXI")
    for side in ("left", "right"):
        parts = [float(row[f"{side}_{part}_mm3"]) for part in ("head", "body", "tail")]
        assert sum(parts) == pytest.approx(float(row[f"{side}_mm3"]), abs=0.2)
        assert parts == sorted(parts, reverse=True)
        assert abs(float(row[f"{side}_z"])) < 2.5  # a healthy young man
        assert row[f"{side}_occupancy_percentile"] and row[f"{side}_tail_z"]

    scalars = read_scalars(tmp_path / "a" / "mesh_left.vtp")
    assert np.array_equal(np.sign(scalars["Deviation"]), np.sign(scalars["Deviation_z"]))
    page = page_text(tmp_path / "a" / "report.html")
    order = ["Age 28, from the table", "Volumes", "<svg", "Furthest inside", "Outline", "Quality:"]
    assert sorted(order, key=page.index) == order
    assert "for head size" not in page and not re.search(r"\b7000\b", page)

    assert segment(SAMPLE, tmp_path / "b")[0].norms["reason"].count("--covariates")
    assert read_rows(tmp_path / "b")[0]["left_percentile"] == ""
    assert result.measurements["icv_ml"] == pytest.approx(1966, rel=0.02)


def test_an_age_outlasts_a_run_that_gives_none(tmp_path):
    (first,) = segment(SAMPLE, tmp_path, Options(covariates={"age": 60, "sex": "F"}))
    (second,) = extract(SAMPLE, tmp_path)
    assert second.person == first.person and second.measurements == first.measurements


def test_an_impossible_age_in_a_table_is_refused(tmp_path):
    (table := tmp_path / "cohort.csv").write_text(f"id,image,age\na,{SAMPLE},720\n")
    with pytest.raises(TableError, match="720"):
        segment(table, tmp_path)


def test_what_the_user_says_comes_before_a_header():
    entry = Entry("a", SAMPLE, age=40.0, age_source="BIDS")
    assert person_in(with_header(with_entered(entry, {"age": 41.0}), 70.0, "F")) == {
        "age": 41.0,
        "age_source": "entered",
        "sex": "F",
        "sex_source": "DICOM header",
    }


def test_the_same_volume_ranks_higher_in_an_older_person(subject):
    young, old = (compared(subject, {"age": age, "sex": "M"}).scores for age in (30, 85))
    assert old["left_z"] > young["left_z"] + 1


def test_there_is_no_percentile_where_the_norms_do_not_hold(subject):
    def with_outlines(**changes):
        return replace(subject, segmentation=replace(subject.segmentation, **changes))

    cases = {
        "norms run from 18 to 90": compared(subject, {"age": 12}),
        "freesurfer": compared(with_outlines(source="freesurfer", segmenter=None), {"age": 70}),
        "segmenter 1": compared(with_outlines(segmenter=1), {"age": 70}),
    }
    for cause, comparison in cases.items():
        assert cause in comparison.record["reason"] and not comparison.scores


def test_an_atrophy_that_is_planted_in_the_scan_shows_where_it_is(
    sample, subject, labels, tmp_path
):
    """Simulated: up to 1.5 mm of the left head's lateral wall turns into fluid."""
    mesh = subject.outline("left").fitted
    vertex = distances(mesh.vertices, (-36, -16, -20)).argmin()
    centre = transform_points(subject.scan.template_to_scan, mesh.vertices[vertex])
    loss_mm = 1.5 * np.exp(-(distances(sample.grid.points(), centre) ** 2) / 72)
    values = peeled(sample.data.astype(np.float32), depth_inside(labels.data == 17), loss_mm, 25.0)
    scan = saved(sample.with_data(values.astype(np.float32)), tmp_path / "a.nii")
    found = compared(load_subject(Entry("a", scan)), {"age": 28, "sex": "M"}, with_surface=True)
    before = compared(subject, {"age": 28, "sex": "M"}, with_surface=True)
    change = found.on_surface["left"]["Deviation"] - before.on_surface["left"]["Deviation"]
    assert distances(mesh.vertices[change.argmin()], mesh.vertices[vertex]) < 5
    assert -1.5 < change.min() < -0.8
    assert (found.record["deepest"]["side"], found.record["deepest"]["part"]) == ("left", "head")


def test_a_few_controls_of_ones_own_shift_the_norms(data, tmp_path):
    rows = list(csv.DictReader((data / "ixi" / "cohort.csv").read_text().splitlines()))[:6]
    lines = [f"{r['id']},{data / 'ixi' / r['image']},{r['age']},{r['sex']},CN" for r in rows]
    lines[-1] = lines[-1].replace(",CN", ",AD")
    (table := tmp_path / "controls.csv").write_text("\n".join(["id,image,age,sex,dx", *lines[1:]]))
    with pytest.raises(HippoADError, match="at least 5 controls"):
        norms(table, tmp_path / "norms")
    table.write_text("\n".join(["id,image,age,sex,dx", *lines]))
    study = norms(table, tmp_path / "norms")
    assert "5 healthy people" in study.sentences[0] and study.left_out[0]["id"] == rows[-1]["id"]

    results = segment(table, tmp_path / "out", Options(norms=tmp_path / "norms"))
    assert results[0].norms["card"]["shifted_from"] == "IXI"
    assert abs(np.mean([each.measurements["left_z"] for each in results[:5]])) < 0.05

    prepared = set((cache := tmp_path / "norms" / "cache").glob("*.input"))
    compare(table, tmp_path / "compared", "age", permutations=100, cache=cache)
    assert len(set(cache.glob("*.input")) - prepared) == 1  # the one who is no control
