"""Training steps beside the plain networks, epochs, and whole studies."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import torch

from HippoADLib.cohort.splits import split_by_person
from HippoADLib.execution.memory import keeping_freed_memory
from HippoADLib.learning.presets import PRESETS
from HippoADLib.learning.samples import Samples
from HippoADLib.learning.tasks import balanced_cross_entropy
from HippoADLib.learning.trainer import Criterion, Trainer
from HippoADLib.networks.base import Inputs
from HippoADLib.networks.building import build_network
from HippoADLib.surfaces.template_mesh import load_template_mesh
from Testing.Benchmarks.timing import HIPPOAD, Cost, call, row, run

TARGETS = {"resnet": "3 times", "pointnet": "3 times", "spiralnet": "2 times"}


def trainer_for(preset, name, batches):
    recipe, settings, mesh = (
        PRESETS[preset].recipe,
        PRESETS[preset].settings,
        load_template_mesh().fine,
    )
    vertices = torch.tensor(mesh.vertices - mesh.vertices.mean(0)).float() / 25
    shapes = {"spiralnet": vertices, "pointnet": vertices[torch.randperm(2922)[:1024]]}
    one = shapes.get(name, torch.rand(recipe.box.shape))
    inputs = one + 0.01 * torch.rand(batches * settings.batch, len(recipe.sides), *one.shape)
    targets = torch.arange(len(inputs))[:, None].float() % 2
    network = build_network(PRESETS[preset].architectures[name], Inputs(inputs.shape[1:]))
    network.adapt([inputs], [mesh.faces])
    settings = settings if name == "resnet" else replace(settings, augmentation="none")
    criterion = Criterion(balanced_cross_entropy, lambda *_: 0.0)
    return Trainer(network, criterion, settings, len(targets)), Samples(
        inputs, targets[:, :0], targets
    )


@keeping_freed_memory()
def steps(given):
    """The best of three after a first step, as the plain networks are timed."""
    plain = json.loads(subprocess.check_output([sys.executable, given.plain_networks]))
    for name, target in TARGETS.items():
        trainer, samples = trainer_for("paper", name, batches=1)
        batch = (samples.inputs, samples.covariates, samples.targets)
        first, *rest = (call(lambda t=trainer, b=batch: t.step(*b)) for _ in range(4))
        row(f"A step of {name}, `paper` (the first: {first})", min(rest), Cost(plain[name]), target)


@keeping_freed_memory()
def epochs(given):
    for preset, name in ((preset, name) for preset in PRESETS for name in TARGETS):
        trainer, samples = trainer_for(preset, name, batches=3 if preset == "paper" else 12)
        everyone, spent, step = torch.arange(len(samples.targets)), [], trainer.step

        def timed(*batch, spent=spent, step=step):
            losses = []
            spent.append(call(lambda: losses.append(step(*batch))).seconds)
            return losses[0]

        trainer.step = timed
        for _ in range(2):
            spent.clear()
            whole = call(lambda t=trainer, s=samples, e=everyone: t.run_steps(s, e))
        extra = whole.seconds / sum(spent) - 1
        row(f"An epoch of {name}, `{preset}`: {extra:.0%} over its steps", whole, target="15%")


def studies(given):
    table = given.work / "200" / "cohort.csv"
    for count in (120, 200):
        words = ["simulate", "--subjects", count, "--out", given.work / str(count)]
        row(f"`simulate`, {count} people", run([*HIPPOAD, *words]))
    words = ["train", given.work / "120" / "cohort.csv", "--representation", "mesh"]
    row(
        "`train` of the mesh, 120 people, from the scans",
        run([*HIPPOAD, *words], given.work),
        target="2 min",
    )
    train = [*HIPPOAD, "train", table, "--out", given.work / "study"]
    row("`train` of all for one epoch, 200 people, from the scans", run([*train, "--epochs", 1]))
    row("`train` of all, 200 people, from the cache", run(train), target="30 min")


def large_cohorts(given):
    """The 200 simulated scans stand for 2,000 people, and are prepared only once."""
    random = np.random.default_rng(0)
    people, confounders = np.arange(5000), random.normal(size=(5000, 3))
    row(
        "Splitting 5,000 people",
        call(lambda: split_by_person(people, people % 2, confounders, 5, 0)),
    )

    run([*HIPPOAD, "simulate", "--subjects", 200, "--out", given.work / "200"])
    header, *rows = (given.work / "200" / "cohort.csv").read_text().splitlines()
    table = given.work / "200" / "2000.csv"
    table.write_text("\n".join([header, *(f"{n}-{each}" for n in range(10) for each in rows)]))
    cache = ("--cache", given.work / "study" / "cache")
    words = ["train", table.with_name("cohort.csv"), "--representation", "mesh,roi", "--epochs", 1]
    run([*HIPPOAD, *words, *cache, "--out", given.work / "short"])
    words[1] = table
    cost = run([*HIPPOAD, *words, *cache, "--out", given.work / "2000"])
    row("`train` of mesh and ROI for one epoch, 2,000 scans", cost, target="4 GB")

    run([*HIPPOAD, "simulate", "--subjects", 24, "--seed", 1, "--out", given.work / "24"])
    words = [
        "train",
        given.work / "24" / "cohort.csv",
        "--representation",
        "mesh,roi",
        "--epochs",
        10,
    ]
    run([*HIPPOAD, *words, "--out", given.work / "other"])
    for command in ("evaluate", "explain"):
        for name in ("mesh", "roi"):
            words = [command, given.work / "other" / f"{name}.hippoad", table, *cache]
            cost = run([*HIPPOAD, *words, "--out", given.work / f"{command}-{name}"])
            row(f"`{command}` of the {name}, 2,000 scans, from the cache", cost)
