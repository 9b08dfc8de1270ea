import numpy as np
import pytest
import torch

from HippoADLib.imaging.image import Image
from Testing.helpers import centre_of, motion
from Utilities.segmenter import spoiling
from Utilities.segmenter.examples import Output, Pair
from Utilities.segmenter.label_repairs import grown, out_to_the_fluid
from Utilities.segmenter.pseudo_labels import Draft, levelling_mm
from Utilities.segmenter.train import volume_loss

RADII = np.linalg.norm(np.indices((40, 44, 36)).T - (18.3, 23, 17), axis=-1).T.astype(np.float32)


def ball(radius):
    return np.clip(radius - RADII + 0.5, 0, 1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda image: spoiling.coarser(image, 2.3),
        lambda image: spoiling.coarser(image, (1, 1.5, 2), "box"),
        lambda image: spoiling.thick_slices(image, 1, 4, order=1),
        lambda image: spoiling.shaken(image, 2, 0.5, np.random.default_rng(0)),
    ],
)
def test_a_spoiled_picture_stays_under_its_label(spoil):
    image = Image(ball(9), motion((10, 0, 20), 30))
    spoiled = spoil(image)
    assert not np.array_equal(spoiled.data, image.data)
    centres = [centre_of(each.data > 0.5, each.affine) for each in (image, spoiled)]
    np.testing.assert_allclose(*centres, atol=0.3)


def test_a_label_grows_to_the_edge_of_fluid_and_not_into_white_matter():
    label = Image(ball(8.4), np.eye(4))
    in_fluid = out_to_the_fluid(label, 0.3 + 0.7 * ball(9))
    assert in_fluid.sum() == pytest.approx(ball(9).sum(), rel=0.02)
    beside_white = np.where(RADII > 14, 0.3, 1.4 - 0.4 * ball(9))
    assert out_to_the_fluid(label, beside_white).sum() == pytest.approx(label.data.sum(), rel=0.01)


def test_levelling_takes_back_the_volume_that_the_labels_gained():
    drafts = [
        Draft(None, Image(ball(radius), np.eye(4)), None, (ball(radius) - ball(before)).sum())
        for before, radius in ((9, 9), (8, 8.4))
    ]
    distance_mm = levelling_mm(drafts)
    assert distance_mm == pytest.approx(-0.18, abs=0.02)
    levelled = sum(grown(draft.share, distance_mm).sum() for draft in drafts)
    # It is one linear step.
    assert levelled == pytest.approx((ball(9) + ball(8)).sum(), abs=float(drafts[1].gained) / 10)


def test_the_volume_loss_does_not_reward_shrinking_a_real_difference():
    def outputs(*radii):
        return torch.tensor(np.array([[ball(radius)] * len(Output) for radius in radii]))

    targets = outputs(9, 8.9)
    pair = Pair(torch.zeros(0), targets, torch.ones_like(targets))
    right, biased, shrunk = (
        volume_loss(outputs(*radii).logit(1e-6), pair)
        for radii in ((9, 8.9), (9.05, 8.95), (8.95, 8.95))
    )
    assert right < biased < shrunk / 10
