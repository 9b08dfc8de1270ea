"""Regression, users' own networks, `compare` and the paper's grid, on simulated people."""

import csv
import json
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from scipy import ndimage

from HippoADLib.cli.main import main
from HippoADLib.cohort.simulation import PLANTED_MM
from HippoADLib.errors import HippoADError, UsageError
from HippoADLib.imaging.reading import read_image
from HippoADLib.learning.model_file import load_model
from HippoADLib.results.result import Result
from HippoADLib.results.study import read_study
from HippoADLib.surfaces.polydata import read_scalars, write_mesh
from HippoADLib.surfaces.template_mesh import load_template_mesh
from HippoADLib.workflows.compare import compare
from HippoADLib.workflows.datasets import dataset, open_model
from HippoADLib.workflows.evaluate import evaluate
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.segment import segment
from HippoADLib.workflows.train import train
from Testing.helpers import distances, saved

HERE = Options(jobs=1)
NETWORK = """
from torch import nn

class Flat(nn.Sequential):
    def __init__(self, shape):
        super().__init__(nn.Flatten(), nn.LazyLinear(1))

class Wide(nn.Linear):
    def __init__(self):
        super().__init__(3, 2)
"""


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def rewritten(table, path, keep=slice(None), **columns):
    """A copy of a table elsewhere, with more columns, each a function of the row and its number."""
    rows = [
        row
        | {"image": table.parent / row["image"]}
        | {name: cell(row, number) for name, cell in columns.items()}
        for number, row in list(enumerate(rows_of(table)))[keep]
    ]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="module")
def scored(simulated, tmp_path_factory):
    """With a memory score that the atrophy lowers by 8 points, and that site 11 rates 3 higher."""
    return rewritten(
        simulated,
        tmp_path_factory.mktemp("scored") / "cohort.csv",
        Site=lambda row, n: (2, 11, 22)[n % 3],
        Memory=lambda row, n: 25 - 8 * (row["diagnosis"] == "dementia") + 3 * (n % 3 == 1),
    )


@pytest.fixture(scope="module")
def regression(scored, cache, tmp_path_factory):
    out = tmp_path_factory.mktemp("regression")
    plan = Plan("regression", ["mesh"], target="memory", covariates=["site"], folds=3, epochs=12)
    train(scored, out, plan, HERE, cache)
    return out


def test_a_regression_is_in_the_targets_unit_and_beats_its_covariates(regression):
    metrics = json.loads((regression / "metrics.json").read_text())
    assert list(metrics) == ["mesh", "volume", "covariates"]
    own = [
        row for row in rows_of(regression / "predictions.csv") if row["representation"] == "mesh"
    ]
    estimates, truth = (np.array([float(r[name]) for r in own]) for name in ("score", "target"))
    assert metrics["mesh"]["mae"] == pytest.approx(np.abs(estimates - truth).mean(), abs=1e-3)
    assert metrics["mesh"]["r"] == pytest.approx(np.corrcoef(estimates, truth)[0, 1], abs=1e-3)
    assert metrics["mesh"]["mae"] < 2.5 and metrics["covariates"]["mae"] > 3.5


def test_a_numbered_site_is_a_category_and_an_unknown_one_is_refused(regression, outside, tmp_path):
    def result(site):
        options = Options(aligned=True, covariates={"site": site})
        scan = outside.parent / rows_of(outside)[0]["image"]
        return predict(scan, tmp_path, options, regression / "mesh.hippoad")[0]

    model = open_model(regression / "mesh.hippoad")
    mean = torch.from_numpy(load_model(regression / "mesh.hippoad").baseline).expand(3, -1, -1, -1)
    first, high, last = model(mean, [{"site": site} for site in (2, "11", 22.0)])
    assert high - 1 > max(first, last)
    assert "Give one of 11, 2, 22" in result("Oslo").message
    control = result(2)
    assert 21 < control.score < 29
    sums = control.predictions[0]["saliency"]
    assert sums["total"] == pytest.approx(sums["logit_change"], rel=0.02)


def test_the_report_has_what_a_paper_needs(regression, scored):
    study, rows = read_study(regression), rows_of(scored)
    cohort = dict(next(table for title, table in study.tables.items() if "cohort" in title))
    ages = np.array([float(row["age"]) for row in rows])
    assert cohort["Age, years"].startswith(f"{ages.mean():.1f} ({ages.std(ddof=1):.1f};")
    assert (cohort["People"], cohort["Site: 11"]) == ("36", "12 (33%)")
    paragraph, *references = study.methods
    for words in (
        "3-fold",
        "seed 0",
        "12 epochs",
        "squared error",
        "SpiralNet++",
        torch.__version__,
    ):
        assert words in paragraph
    assert [each.split()[0] for each in references] == ["Fonov", "Gong", "Sarasua"]
    figure = ElementTree.parse(regression / "figure-1-mesh-estimate-against-truth.svg")
    assert "Estimate" in figure.getroot().itertext()


def test_fine_tuning_starts_from_the_model_and_tests_nobody_that_it_knows(
    regression, simulated, outside, cache, tmp_path
):
    table = rewritten(outside, tmp_path / "new.csv")
    known = rewritten(simulated, tmp_path / "known.csv", slice(1), id=lambda *_: "renamed")
    table.write_text(table.read_text() + known.read_text().splitlines()[1])
    plan = Plan(from_model=regression / "mesh.hippoad", folds=2, epochs=1, rate=1e-9)
    study = train(table, tmp_path, plan, HERE, cache)
    assert list(study.metrics) == ["mesh", "volume"]
    assert [each["id"] for each in study.left_out] == ["renamed"]
    source, tuned = (load_model(folder / "mesh.hippoad") for folder in (regression, tmp_path))
    for before, after in zip(source.ensemble.folds, tuned.ensemble.folds, strict=False):
        torch.testing.assert_close(before.branches.state_dict(), after.branches.state_dict())
    assert source.roster.hashes < tuned.roster.hashes and "Fine-tuned" in tuned.card.population
    with pytest.raises(UsageError, match="spiralnet on the mesh"):
        train(table, tmp_path, replace(plan, representations=["roi"]), HERE, cache)


def test_an_own_network_joins_and_its_model_imports_nothing_unasked(
    simulated, outside, cache, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "their_nets.py").write_text(NETWORK)
    some = rewritten(simulated, tmp_path / "some.csv", slice(12))
    plan = Plan(representations=["mesh"], networks=["their_nets:Flat"], folds=2, epochs=1)
    assert list(train(some, "out", plan, HERE, cache).metrics) == ["mesh", "mesh-Flat", "volume"]
    with pytest.raises(HippoADError, match="one number for each input"):
        train(some, "out", replace(plan, networks=["their_nets:Wide"]), HERE, cache)
    with pytest.raises(UsageError, match="no subclass"):
        train(some, "out", replace(plan, networks=["json:loads"]), HERE, cache)

    del sys.modules["their_nets"]
    model = tmp_path / "out" / "mesh-Flat.hippoad"
    for use in (
        open_model,
        lambda path: evaluate(path, outside, "no"),
        lambda path: predict(some, "no", models=path),
    ):
        with pytest.raises(HippoADError, match="add --network their_nets:Flat"):
            use(model)
    assert "their_nets" not in sys.modules
    scan = str(outside.parent / rows_of(outside)[1]["image"])
    assert (
        main(["predict", scan, "--aligned", f"--model={model}", "--network=their_nets:Flat"]) == 0
    )
    (mesh,) = tmp_path.glob("hippoad-results/*/mesh_left.vtp")
    assert np.ptp(read_scalars(mesh)["Saliency"]) > 0


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_dataset_gives_what_train_reads_and_graphs_that_face_outwards(scored, cache, regression):
    meshes = dataset(scored, "mesh", cache, Plan("regression", target="Memory"), HERE)
    inputs, targets = next(iter(torch.utils.data.DataLoader(meshes, batch_size=36)))
    assert targets[:, 0].tolist() == [float(row["Memory"]) for row in rows_of(scored)]
    np.testing.assert_allclose(
        inputs.mean(0), load_model(regression / "mesh.hippoad").baseline, atol=1e-6
    )
    graph = meshes.graphs()[0]
    assert graph.validate() and graph.num_edges == 2 * 3 * 5840
    assert (graph.side[graph.edge_index[0]] == graph.side[graph.edge_index[1]]).all()
    for faces in graph.face.T.chunk(2):
        assert torch.linalg.det(graph.pos[faces]).sum() > 0


def test_compare_finds_the_planted_atrophy_on_both_sides(scored, cache, tmp_path):
    words = ["compare", scored, "--by=Diagnosis", "--covariates=age,sex,site", "--jobs=1"]
    assert main([*map(str, words), f"--out={tmp_path}", f"--cache={cache}"]) == 0
    found = json.loads((tmp_path / "comparison.json").read_text())
    assert found["least_p"] < 0.001 and found["groups"] == ["control", "dementia"]
    assert found["degrees_of_freedom"] == 36 - 6
    assert all(row["effect"] < 0 for row in found["volumes"] if "hippocampus" in row["volume"])
    for side in ("left", "right"):
        maps = read_scalars(tmp_path / f"mesh_{side}.vtp")
        away = distances(load_template_mesh().fine.vertices, PLANTED_MM)
        assert away[maps["Effect"].argmin()] < 6 and maps["Effect"].min() < -1
        assert maps["CorrectedP"][maps["Effect"].argmin()] < 0.001
    assert min(found["regions"], key=lambda region: region["mean_effect"])["part"] == "head"
    assert "SIMULATED" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_compare_takes_one_scan_of_each_person_and_two_of_three_groups(scored, cache, tmp_path):
    with pytest.raises(HippoADError, match="Choose two of 2, 11, 22"):
        compare(scored, tmp_path, "site")
    with pytest.raises(HippoADError, match="follows from the covariates"):
        compare(scored, tmp_path, "memory", ["site", "diagnosis"])
    twice = rewritten(scored, tmp_path / "a.csv", person=lambda row, n: f"p{n % 30}")
    study = compare(twice, tmp_path, "site", groups=["22", "2"], options=HERE, cache=cache)
    found = json.loads((tmp_path / "comparison.json").read_text())
    assert (found["people"], len(study.left_out)) == (20, 16) and found["least_p"] > 0.05
    assert study.title.endswith("Site 2 minus Site 22")


def test_compare_tests_the_yearly_change_in_a_folder_of_changes(tmp_path):
    """Made-up results: on the drug, the left head loses 0.2 mm a year less."""
    random, template = np.random.default_rng(0), load_template_mesh()
    for number in range(17):
        folder, treated = tmp_path / "people" / f"p{number}", number % 2
        folder.mkdir(parents=True)
        rates = {
            "left_percent_per_year": random.normal(-4 + 2 * treated, 0.2),
            "right_percent_per_year": random.normal(-4, 0.2),
        }
        arm, person = {"Arm": ("placebo", "drug")[treated]}, {"age": 60 + number}
        result = Result(folder.name, "a.nii", measurements=rates, person=person, columns=arm)
        (folder / "result.json").write_bytes(result.to_bytes())
        for side in ("left", "right") if number else ("left",):
            spared = 0.2 * treated * (template.part == 0) * (side == "left")
            scalars = {"change_mm_per_year": spared + random.normal(0, 0.03, 2922)}
            write_mesh(template.fine, scalars, folder / f"change_{side}.vtp")
    (tmp_path / "change.csv").touch()
    study = compare(tmp_path, tmp_path / "out", "arm", ["age"], ["placebo", "drug"], 200)
    found = json.loads((tmp_path / "out" / "comparison.json").read_text())
    assert (found["people"], len(study.left_out), found["unit"]) == (16, 1, "mm a year")
    assert [row["effect"] for row in found["volumes"]] == pytest.approx([2, 0], abs=0.3)
    for region in found["regions"]:
        planted = (region["side"], region["part"]) == ("left", "head")
        assert region["mean_effect"] == pytest.approx(0.2 * planted, abs=0.01)
        assert region["significant_share"] == pytest.approx(float(planted), abs=0.05)


def test_the_papers_grid_is_laid_out_as_its_tables(simulated, outside, cache, tmp_path):
    tables = [
        str(rewritten(table, tmp_path / f"{count}.csv", slice(count)))
        for table, count in ((simulated, 14), (outside, 2))
    ]
    small = ["--preset=compact", "--representation=pointcloud,mask", "--epochs=1", "--folds=2"]
    small += ["--jobs=1", f"--cache={cache}", f"--out={tmp_path}"]
    assert main(["reproduce", *tables, *small]) == 0
    first, second, third = (rows_of(tmp_path / f"table-{n}.csv") for n in (1, 2, 3))
    names = ["pointcloud", "pointcloud-marching-cubes", "mask", "volume"]
    assert [r["Representation"] for r in first] == [r["Representation"] for r in second] == names
    assert [row["Augmentation"] for row in third] == ["without", "with"]
    folds = read_study(tmp_path / "diagnosis").metrics["mask-augmentation-paper"]["folds"]
    assert third[1]["AUC"].startswith(f"{np.mean([fold['auc'] for fold in folds]):.3f} ±")
    (elsewhere,) = read_study(tmp_path / "outside" / "volume").metrics.values()
    assert first[-1]["AUC, outside"].startswith(f"{elsewhere['auc']:.3f} (")
    cloud = load_model(tmp_path / "diagnosis" / "pointcloud-marching-cubes.hippoad")
    assert cloud.recipe.surface == "marching-cubes"
    at_risk = read_study(tmp_path / "prognosis").plots[0]["at_risk"]
    assert sum(counts[0] for counts in at_risk["counts"].values()) == 14


def test_the_papers_grid_is_run_for_each_tools_outlines(simulated, outside, cache, tmp_path):
    tables = []
    for table, count in ((simulated, 12), (outside, 2)):
        own = tmp_path / str(count)
        path = rewritten(table, own.with_suffix(".csv"), slice(count))
        results = segment(path, own, HERE)
        for result in results:
            labels = read_image(own / result.id / "hippocampus.nii.gz")
            wider = labels.with_data(ndimage.grey_dilation(labels.data, (2, 1, 1)))
            saved(labels, own / f"{result.id}_aseg.nii")
            saved(wider, own / f"{result.id}_synthseg.nii")
        columns = {
            column: lambda _, n, end=end, at=own, ids=results: at / f"{ids[n].id}_{end}.nii"
            for column, end in (("narrow", "aseg"), ("wide", "synthseg"))
        }
        tables.append(str(rewritten(table, path, slice(count), **columns)))
    small = ["--preset=compact", "--representation=mask,roi", "--epochs=1", "--folds=2"]
    small += ["--jobs=1", f"--cache={cache}", f"--out={tmp_path / 'out'}"]
    assert main(["reproduce", *tables, "--outlines=narrow,wide", *small]) == 0
    rows = rows_of(tmp_path / "out" / "table-1.csv")
    assert [f"{row['Outlines']} {row['Representation']}" for row in rows] == [
        *("narrow mask", "none roi", "narrow volume", "wide mask", "wide volume")
    ]
    narrow, wide = (tmp_path / "out" / name / "diagnosis" for name in ("narrow", "wide"))
    assert rows_of(narrow / "splits.csv") == rows_of(wide / "splits.csv")
    sizes = [load_model(folder / "volume.hippoad").baseline.sum() for folder in (narrow, wide)]
    assert sizes[1] > 1.05 * sizes[0]
