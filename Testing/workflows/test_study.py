"""`train`, `evaluate` and `explain` on simulated people."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from HippoADLib import resources
from HippoADLib.catalogue.representations import SPATIAL
from HippoADLib.cohort.entry import Entry
from HippoADLib.cohort.inputs import list_scans
from HippoADLib.cohort.simulation import PLANTED_MM
from HippoADLib.errors import HippoADError
from HippoADLib.imaging.atlas import structures_in
from HippoADLib.imaging.reading import read_image
from HippoADLib.learning import pretraining
from HippoADLib.learning.fold_training import load_state
from HippoADLib.learning.model_file import load_model
from HippoADLib.learning.presets import PRESETS
from HippoADLib.learning.saliency import attribute
from HippoADLib.pipeline.examination import load_subject
from HippoADLib.results.study import read_study
from HippoADLib.surfaces.mesh import Mesh
from HippoADLib.surfaces.template_mesh import load_template_mesh
from HippoADLib.workflows.datasets import dataset
from HippoADLib.workflows.evaluate import evaluate
from HippoADLib.workflows.explain import explain
from HippoADLib.workflows.options import Options
from HippoADLib.workflows.plan import Plan
from HippoADLib.workflows.predict import predict
from HippoADLib.workflows.segment import segment
from HippoADLib.workflows.train import train
from Testing.helpers import distances, page_text, saved, stored_as, write_as_first
from Utilities.measure.saliency import saliency_in_region

HERE = Options(jobs=1)
QUICK = Plan(representations=["volume"], folds=3)


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def with_rows(table, path, *rows, keep=slice(None)):
    """A copy of a simulated table elsewhere, with more rows."""
    header, *lines = table.read_text().replace("scans/", f"{table.parent}/scans/").splitlines()
    more = (f"{name},{image},yes,{diagnosis},20,1,70,F,12" for name, image, diagnosis in rows)
    path.write_text("\n".join([header, *lines[keep], *more]))
    return path


def copy_of(table, number, path):
    """The same image in another order and on another scale."""
    image = stored_as(read_image(sorted(table.parent.glob("scans/*"))[number]), "PIL")
    return saved(image.with_data(image.data.astype(np.float32) * 3.7), path)


def test_every_representation_is_learned_on_the_same_folds(diagnosis):
    metrics, scored = (
        json.loads((diagnosis / "metrics.json").read_text()),
        rows_of(diagnosis / "predictions.csv"),
    )
    folds = {row["id"]: row["fold"] for row in rows_of(diagnosis / "splits.csv")}
    assert list(metrics) == [*SPATIAL, "volume"]
    for name, measured in metrics.items():
        own = [row for row in scored if row["representation"] == name]
        assert {row["id"]: row["fold"] for row in own} == folds
        assert all("(simulated data)" in row["model"] for row in own)
        auc = roc_auc_score([row["dementia"] for row in own], [float(row["score"]) for row in own])
        assert measured["auc"] == pytest.approx(auc, abs=1e-3) and auc > 0.75
        assert len(measured["folds"]) == 3
    page = page_text(diagnosis / "report.html")
    for words in ("SIMULATED", "ROC", "Calibration", "learning curves", "Balance", "Left out"):
        assert words in page


def test_the_texture_gets_the_deeper_resnet(diagnosis):
    mask, texture = (load_model(diagnosis / f"{name}.hippoad") for name in ("mask", "texture"))
    assert mask.architecture.patches_above and not texture.architecture.patches_above
    assert texture.architecture.band and not mask.architecture.band


def test_each_model_scores_a_scan_with_complete_saliency(diagnosis, outside, tmp_path):
    models = [diagnosis / f"{name}.hippoad" for name in (*SPATIAL, "volume")]
    control, patient = predict(
        sorted(outside.parent.glob("scans/*"))[:2], tmp_path, Options(True, jobs=1), models
    )
    for low, high in zip(control.predictions[:5], patient.predictions, strict=False):
        assert low["score"] < high["score"]
    for sums in (each["saliency"] for each in (*control.predictions, *patient.predictions)):
        assert sums["total"] == pytest.approx(sums["logit_change"], rel=0.02, abs=2e-4)
    assert rows_of(tmp_path / "results.csv")[0]["model_2"].endswith("pointcloud (simulated data)")


def test_prognosis_gives_a_curve_and_needs_its_covariates(prognosis, tmp_path):
    assert read_study(prognosis).metrics["mesh"]["c_index"] > 0.65

    def result(**covariates):
        options = Options(covariates=covariates)
        return predict(resources.SAMPLE_SCAN, tmp_path, options, [prognosis / "mesh.hippoad"])[0]

    assert "needs the person's sex" in result(age=70).message
    assert "the age is 12" in result(age=12, sex=1).message
    (outlook,) = result(age=70, sex=1).predictions
    free = outlook["dementia_free"]
    assert free[0] == 1 and (np.diff(free) <= 0).all() and len(free) <= 97
    assert float(rows_of(tmp_path / "results.csv")[0]["risk_1y"]) == pytest.approx(1 - free[12])


@pytest.mark.parametrize("name", ["mesh", "mask"])
def test_saliency_peaks_in_the_planted_region(name, diagnosis, simulated, cache, tmp_path):
    some = with_rows(simulated, tmp_path / "some.csv", keep=slice(16))
    explain(diagnosis / f"{name}.hippoad", some, tmp_path, options=HERE, cache=cache)
    found = json.loads((tmp_path / "saliency.json").read_text())
    assert found["scans"] == 8 and distances(found["peak_mm"], PLANTED_MM) < 8
    assert found["parts"]["head"] > 0.5
    assert sum(found["parts"].values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("name", ["mesh", "mask"])
def test_the_planted_region_loses_its_saliency_with_random_weights(
    name, diagnosis, simulated, cache, tmp_path
):
    some = with_rows(simulated, tmp_path / "some.csv", keep=slice(8))
    trained, *random = saliency_in_region(diagnosis / f"{name}.hippoad", some, cache, draws=3)
    assert all(abs(each.share) < trained.share / 2 for each in random)
    assert all(each.height < trained.height / 10 for each in random)


def test_an_roi_is_explained_by_structure(diagnosis, simulated, cache, tmp_path):
    some = with_rows(simulated, tmp_path / "some.csv", keep=slice(8))
    explain(diagnosis / "roi.hippoad", some, tmp_path, options=HERE, cache=cache)
    by_chance = np.isin(structures_in(PRESETS["compact"].recipe.box), (1, 3)).mean()
    shares = json.loads((tmp_path / "saliency.json").read_text())["structures"]
    assert shares["hippocampus"] + shares["temporal horn"] > 2 * by_chance
    overlay = read_image(tmp_path / "saliency.nrrd")
    peak = overlay.grid.points()[np.unravel_index(overlay.data.argmax(), overlay.data.shape)]
    assert distances(peak * (-np.sign(peak[0]), 1, 1), PLANTED_MM) < 8


def test_evaluate_refuses_the_people_that_it_was_trained_on(
    diagnosis, simulated, outside, cache, tmp_path
):
    model = diagnosis / "mesh.hippoad"
    with pytest.raises(HippoADError, match="trained on everyone"):
        evaluate(model, simulated, tmp_path)
    rescan = ("SIMULATED-0-0002", sorted(outside.parent.glob("scans/*"))[0], "control")
    renamed = ("someone", copy_of(simulated, 0, tmp_path / "copy.nii"), "control")
    table = with_rows(outside, tmp_path / "mixed.csv", rescan, renamed)
    study = evaluate(model, table, tmp_path, options=HERE, cache=cache)
    assert [(each["id"], each["reason"].split()[-5]) for each in study.left_out] == [
        ("simulated-1-0001", "ID"),  # the same image as the rescan, and so the same person
        (rescan[0], "ID"),
        ("someone", "image"),
    ]
    assert study.metrics["mesh"]["people"] == 11 and study.metrics["mesh"]["auc"] > 0.85


def test_a_model_that_is_shared_knows_images_and_no_id(diagnosis, simulated, cache, tmp_path):
    model = shutil.copy(diagnosis / "volume.hippoad", tmp_path)
    roster, ids = load_model(model).roster, json.loads((diagnosis / "trained_on.json").read_text())
    assert len(ids) == len(roster.hashes) == 36 and not any(name in roster for name in ids)
    with pytest.raises(HippoADError, match="their image matches"):
        evaluate(model, simulated, tmp_path, cache=cache)


def test_a_corrected_outline_stays_in_a_study_and_is_scored(diagnosis, simulated, cache, tmp_path):
    scan = simulated.parent / rows_of(simulated)[0]["image"]
    (result,) = segment(scan, tmp_path / "out", Options(aligned=True))
    labels = read_image(tmp_path / "out" / result.id / "hippocampus.nii.gz")
    behind = labels.grid.points()[..., 1] < -36
    corrected = saved(labels.with_data(labels.data * ~behind), tmp_path / "mine.nii.gz")
    header, first, *rest = with_rows(simulated, tmp_path / "a.csv").read_text().splitlines()
    rows = [f"{header},segmentation", f"{first},{corrected}", *(f"{row}," for row in rest)]
    (tmp_path / "a.csv").write_text("\n".join(rows))
    assert not train(tmp_path / "a.csv", tmp_path / "study", QUICK, HERE, cache).left_out
    options = Options(aligned=True, segmentation=corrected)
    (scored,) = predict(scan, tmp_path / "out", options, diagnosis / "mask.hippoad")
    assert scored.status == "ok" and scored.segmentation["corrected"]


def test_the_papers_preset_trains_its_own_recipe(simulated, cache, tmp_path):
    some = with_rows(simulated, tmp_path / "some.csv", keep=slice(12))
    plan = Plan(representations=["mesh"], preset="paper", epochs=2, folds=2)
    assert train(some, tmp_path, plan, HERE, cache).complete
    model = load_model(tmp_path / "mesh.hippoad")
    assert model.recipe.sides == ("left",) and model.architecture.dropout == 0
    assert 0.9 < np.linalg.norm(model.baseline, axis=-1).max() <= 1


def test_pretraining_sets_the_first_weights_and_refuses_the_cohorts_own_people(
    simulated, outside, cache, tmp_path, monkeypatch
):
    monkeypatch.setattr(pretraining, "EPOCHS", 2)
    some = with_rows(simulated, tmp_path / "some.csv", keep=slice(12))
    plan = Plan(representations=["roi"], epochs=1, folds=2, rate=1e-9)
    with pytest.raises(HippoADError, match="people in the cohort"):
        train(some, tmp_path, replace(plan, pretraining=list_scans([some])[:2]), HERE, cache)
    train(some, tmp_path, replace(plan, pretraining=list_scans([outside])), HERE, cache)
    model, (weights,) = load_model(tmp_path / "roi.hippoad"), cache.glob("*.pretrained")
    for fold in model.ensemble.folds:
        for name, learned in fold.named_parameters():
            np.testing.assert_allclose(learned, load_state(weights)[name], atol=1e-5)
    assert len(model.roster.hashes) == 24


def test_a_black_baseline_gives_no_weight_to_what_is_absent(diagnosis):
    model = load_model(diagnosis / "mask.hippoad")
    mask = (model.baseline > 0.7).astype(np.float32)
    black, mean = (attribute(model, mask, {}, start) for start in ("black", "mean"))
    assert not black.values[mask == 0].any() and mean.values[mask == 0].any()
    ends = [float(model.logits(*model.batch_of(each, {}))) for each in (0 * mask, mask)]
    assert black.total == pytest.approx(ends[1] - ends[0], rel=0.02)


def test_copies_and_visits_stay_together_and_a_bad_scan_is_listed(simulated, cache, tmp_path):
    (tmp_path / "bad.nii").write_text("no scan")
    rows = [("=1+1", copy_of(simulated, 0, tmp_path / "copy.nii"), "control")]
    rows += [("=1+1", resources.SAMPLE_SCAN, "control"), ("<b>", tmp_path / "bad.nii", "control")]
    study = train(with_rows(simulated, tmp_path / "a.csv", *rows), tmp_path, QUICK, HERE, cache)
    splits = [list(row.values()) for row in rows_of(tmp_path / "splits.csv")]
    assert splits[0][1:] == splits[-2][1:] == splits[-1][1:] and splits[-1][0] == "'=1+1"
    assert not study.complete and "damaged" in rows_of(tmp_path / "left_out.csv")[0]["reason"]
    page = page_text(tmp_path / "report.html")
    assert "1: the file is damaged" in page and "counted as that person: 1" in page
    for private in ("&lt;b&gt;", "<b>", "=1+1", "simulated-0-", str(tmp_path), "bad.nii"):
        assert private not in page


def test_an_image_with_two_outcomes_is_refused(simulated, cache, tmp_path):
    twin = ("twin", copy_of(simulated, 0, tmp_path / "copy.nii"), "dementia")
    study = train(with_rows(simulated, tmp_path / "a.csv", twin), tmp_path, QUICK, HERE, cache)
    assert [each["id"] for each in study.left_out] == ["simulated-0-0001", "twin"]


def test_another_study_sets_the_earlier_one_aside(simulated, cache, tmp_path):
    for _ in range(2):
        train(simulated, tmp_path, QUICK, HERE, cache)
    first = (tmp_path / "volume.hippoad").read_bytes()
    assert not list(tmp_path.glob("earlier*"))
    train(simulated, tmp_path, replace(QUICK, task="prognosis"), HERE, cache)
    assert (tmp_path / "earlier-1" / "volume.hippoad").read_bytes() == first
    (tmp_path / "mesh.hippoad").write_text("mine")
    with pytest.raises(HippoADError, match="would overwrite"):
        train(simulated, tmp_path, Plan(folds=3), HERE, cache)


def test_networks_and_augmentations_are_compared_on_one_side(simulated, cache, tmp_path):
    plan = Plan("prognosis", ["mask"], sides=("right",), epochs=1, folds=2)
    plan = replace(plan, networks=["resnet", "ConvNet"], augmentations=["paper", "none"])
    some = with_rows(simulated, tmp_path / "some.csv", keep=slice(14))
    study = train(some, tmp_path, plan, HERE, cache)
    names = ["mask", "mask-augmentation-none", "mask-convnet", "mask-convnet-augmentation-none"]
    assert list(study.metrics) == [*names, "volume"]
    assert len({str(plot["lines"]) for plot in study.learning}) == 5
    assert load_model(tmp_path / "mask-convnet.hippoad").recipe.sides == ("right",)


def test_firsts_meshes_are_learned_in_their_own_topology(simulated, tmp_path):
    """Simulated FIRST runs: the fitted vertices, in another order on each side."""
    rows, faces = ["id,image,aligned,diagnosis,segmentation"], load_template_mesh().coarse.faces
    for row in rows_of(simulated)[:28]:
        scan = simulated.parent / row["image"]
        subject = load_subject(Entry("", scan, aligned=True))
        for seed, side in enumerate(("left", "right")):
            order = np.random.default_rng(seed).permutation(732)
            mesh = Mesh(subject.outline(side).mesh.vertices[order], np.argsort(order)[faces])
            path = tmp_path / f"{row['id']}-{side[0].upper()}_Hipp_first.vtk"
            write_as_first(mesh, subject.stored, path)
        rows.append(f"{row['id']},{scan},yes,{row['diagnosis']},{path}")
    (table := tmp_path / "cohort.csv").write_text("\n".join(rows))
    assert train(table, tmp_path, Plan(representations=["mesh"], folds=2), HERE).complete
    model = tmp_path / "mesh.hippoad"
    assert len(load_model(model).ensemble.folds[0].branches) == 2
    explain(model, table, tmp_path / "map", options=HERE, cache=tmp_path / "cache")
    assert (
        distances(
            json.loads((tmp_path / "map" / "saliency.json").read_text())["peak_mm"], PLANTED_MM
        )
        < 10
    )
    (result,) = predict(scan, tmp_path / "out", Options(aligned=True), [model], any_source=True)
    assert "do not correspond" in result.message


def test_too_few_people_are_refused_before_any_work(outside, tmp_path):
    with pytest.raises(HippoADError, match="at least 10 people"):
        train(outside, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_slabs_narrow_the_box_and_a_model_holds_to_its_source(data, labels, tmp_path):
    header, *lines = (data / "oasis_slabs" / "cohort.csv").read_text().splitlines()
    rows = [
        line for name in ("control", "dementia") for line in [x for x in lines if name in x][:6]
    ]
    text = "\n".join([header, *rows]).replace("images/", f"{data}/oasis_slabs/images/")
    (table := tmp_path / "cohort.csv").write_text(text)
    with pytest.raises(HippoADError, match="no mesh"):
        train(table, tmp_path, Plan(representations=["mesh"], folds=2), Options(aligned=True))
    study = train(table, tmp_path, Plan(epochs=1, folds=2), Options(aligned=True, jobs=1))
    assert list(study.metrics) == ["mask", "texture", "roi", "volume"]
    recipe = load_model(path := tmp_path / "mask.hippoad").recipe
    assert recipe.box.voxel_mm == 1 and 7 <= recipe.box.shape[1] <= 10
    stated = " ".join(study.sentences).partition("The box is narrowed")[2]
    assert "in the body" in stated and stated in load_model(tmp_path / "volume.hippoad").card.limits
    assert not explain(
        path,
        table,
        tmp_path / "map",
        options=Options(aligned=True, jobs=1),
        cache=tmp_path / "cache",
    ).tables
    assert (
        dataset(table, "mask", tmp_path / "cache", options=Options(True))[0][0].shape[1:]
        == recipe.box.shape
    )

    options, out = Options(segmentation=saved(labels, tmp_path / "aseg.nii")), tmp_path / "out"
    (refused,) = predict(resources.SAMPLE_SCAN, out, options, ["oasis-roi", path])
    assert (refused.status, refused.score) == ("refused", None)
    assert "--any-source" in refused.message
    (insisted,) = predict(resources.SAMPLE_SCAN, out, options, ["oasis-roi", path], any_source=True)
    assert len(insisted.predictions) == 2
