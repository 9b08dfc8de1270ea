import copy
import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from HippoADLib.imaging.template import SIDES
from HippoADLib.learning.model_file import load_model
from HippoADLib.learning.presets import PRESETS
from HippoADLib.learning.tasks import balanced_cross_entropy
from HippoADLib.learning.trainer import Criterion, Trainer
from HippoADLib.networks import fast_paths
from HippoADLib.networks.base import Inputs
from HippoADLib.networks.building import build_network
from HippoADLib.networks.fast_paths import fold_batch_norms
from HippoADLib.networks.point_groups import group_points
from HippoADLib.networks.pointnet import SetAbstraction
from HippoADLib.networks.resnet import PlacedHead
from HippoADLib.networks.spiralnet import SpiralBlock
from HippoADLib.networks.unet import UpAndAdd
from HippoADLib.segmentation import segmenter
from HippoADLib.surfaces.decimation import decimate
from HippoADLib.surfaces.mesh import half_edges, is_closed
from HippoADLib.surfaces.spirals import spirals
from HippoADLib.surfaces.template_mesh import load_template_mesh

MESH = load_template_mesh().coarse
POINTS = torch.tensor(MESH.vertices - MESH.vertices.mean(0)).float() / 30


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_quadric_pooling_keeps_a_closed_surface_and_its_volume():
    kept, coarse = decimate(MESH, 183)
    assert len(set(kept)) == 183 and is_closed(coarse.faces)
    np.testing.assert_array_equal(coarse.vertices, MESH.vertices[kept])
    assert coarse.volume_mm3 == pytest.approx(MESH.volume_mm3, rel=0.06)


def test_a_spiral_goes_round_its_vertex_and_then_outward():
    edges = half_edges(MESH.faces).tolist()
    turns, valence = set(map(tuple, edges)), np.bincount(MESH.faces.ravel())
    for centre, spiral in enumerate(spirals(MESH.faces, 9).tolist()):
        assert spiral[0] == centre and len(set(spiral)) == 9
        ring = spiral[1 : valence[centre] + 1]
        assert all((centre, ring[n], ring[n + 1]) in turns for n in range(len(ring) - 1))


def test_convolving_only_the_kept_vertices_is_convolving_all_and_pooling():
    everywhere, kept = torch.from_numpy(spirals(MESH.faces, 9)), decimate(MESH, 183)[0]
    block, x = SpiralBlock(183, 3, 4, "elu"), torch.randn(2, 732, 3)
    block.spirals.copy_(everywhere[kept])
    plain = torch.nn.functional.elu(block.linear(x[:, everywhere].flatten(2)))[:, kept]
    torch.testing.assert_close(block(x.transpose(0, 1)).transpose(0, 1), plain)


def test_centroids_are_the_farthest_points_and_balls_keep_their_radius():
    ((centroids, neighbours),) = group_points(POINTS[None], ((40, 0.1, 16),))
    chosen = centroids[0].tolist()
    for count in range(1, 40):
        assert chosen[count] == cdist(POINTS, POINTS[chosen[:count]]).min(1).argmax()
    for centre, ball in zip(chosen, neighbours[0].tolist(), strict=True):
        inside = set(cKDTree(POINTS).query_ball_point(POINTS[centre].numpy(), 0.1))
        assert set(ball) <= inside and len(set(ball)) == min(16, len(inside))


def test_set_abstraction_is_torch_geometrics():
    with warnings.catch_warnings(action="ignore"):  # of its own use of torch
        from torch_geometric.nn import PointNetConv

    level, features = SetAbstraction(5, (8, 8, 16), "relu").eval(), torch.randn(732, 5)
    reference = PointNetConv(copy.deepcopy(level.mlp), add_self_loops=False)
    reference.local_nn.load_state_dict(level.mlp.state_dict())
    ((centroids, neighbours),) = group_points(POINTS[None], ((40, 0.2, 16),))
    edges = torch.stack([neighbours.flatten(), torch.arange(40).repeat_interleave(16)])
    expected = reference.eval()((features, None), (POINTS, POINTS[centroids[0]]), edges)
    found = level(POINTS[None], features[None], centroids, neighbours)[1][0]
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("name", ["resnet", "convnet", "pointnet", "spiralnet", "linear"])
def test_each_network_scores_each_side_of_each_person_alone(preset, name):
    shape = {"pointnet": (732, 3), "spiralnet": (732, 3), "linear": (1,)}.get(name, (9, 8, 10))
    inputs, covariates = torch.rand(3, 2, *shape), torch.randn(3, 2)
    network = build_network(PRESETS[preset].architectures[name], Inputs((2, *shape), 2)).eval()
    network.adapt([inputs], [MESH.faces])
    for parameter in network.parameters():
        parameter.data += 0.01 * torch.randn_like(parameter)
    logits = network(inputs, covariates)
    assert len(logits.unique()) == 6
    torch.testing.assert_close(network(inputs[1:2].flip(1), covariates[1:2]), logits[1:2].flip(1))
    fold_batch_norms(network)
    torch.testing.assert_close(network(inputs, covariates), logits)


@pytest.mark.parametrize("box", [(32, 36, 32), (47, 11, 45), (63, 6, 63)])
def test_a_resnet_of_patches_reads_every_voxel_before_and_after_folding(box):
    network = build_network(PRESETS["compact"].architectures["resnet"], Inputs((1, *box))).eval()
    inputs = torch.rand(2, 1, *box, requires_grad=True)
    logits = network(inputs, None)
    assert isinstance(network.layers[-1], PlacedHead)
    assert torch.autograd.grad(logits.sum(), inputs)[0].abs().sum(0).min() > 0
    fold_batch_norms(network)
    assert not any(isinstance(each, torch.nn.BatchNorm3d) for each in network.modules())
    torch.testing.assert_close(network(inputs, None), logits)


@pytest.mark.parametrize("box", [(32, 8, 32), (43, 9, 44)])
def test_a_thin_box_keeps_the_resnet_of_the_bundled_model(box):
    network = build_network(PRESETS["compact"].architectures["resnet"], Inputs((2, *box)))
    bundled = load_model("oasis-roi").ensemble.folds[0]
    assert repr(network) == repr(bundled)


def test_sides_that_do_not_correspond_get_spirals_of_their_own():
    order = np.random.default_rng(0).permutation(732)
    inputs = torch.stack([POINTS, POINTS[order]]) + 0.01 * torch.randn(4, 2, 732, 3)
    architecture = PRESETS["compact"].architectures["spiralnet"]
    network = build_network(architecture, Inputs((2, 732, 3), mirrored=False))
    network.adapt([inputs], [MESH.faces, np.argsort(order)[MESH.faces]])
    for branch, points in zip(network.branches, inputs[0], strict=True):
        assert points[branch.blocks[0].spirals].std(1).max() < 0.15
    assert network(inputs, None).shape == (4, 2)


def test_the_unets_way_up_is_a_transposed_convolution():
    layer, x, skip = UpAndAdd(5, 3), torch.randn(2, 5, 2, 3, 4), torch.randn(2, 3, 4, 6, 8)
    plain = torch.nn.functional.conv_transpose3d(x, layer.weight, layer.bias, stride=2) + skip
    torch.testing.assert_close(layer(x, skip), plain)


def test_the_segmenters_fast_paths_move_no_volume(subject, monkeypatch):
    monkeypatch.setattr(fast_paths, "has_bfloat16", lambda device: False)
    plain = segmenter.segment_hippocampi(subject.scan)
    for side in SIDES:
        expected = plain.outlines[side].template_mm3
        assert subject.outline(side).template_mm3 == pytest.approx(expected, rel=0.002)


@pytest.mark.parametrize(
    ("name", "box", "rounded"),
    [
        ("resnet", (32, 36, 32), True),
        ("texture", (32, 36, 32), True),
        ("convnet", (32, 36, 32), True),
        ("pointnet", None, True),
        ("resnet", (12, 8, 12), False),
        ("convnet", (12, 8, 12), False),
    ],
)
def test_a_step_in_bfloat16_has_the_gradient_of_float32(name, box, rounded, monkeypatch):
    """bfloat16 is forced, and emulated where the processor lacks it. Small boxes never take it."""
    inputs = torch.rand(6, 1, *box) if box else POINTS * (1 + 0.2 * torch.rand(6, 1, 1, 3))
    preset, gradients = PRESETS["compact"], []
    architectures = {**preset.architectures, "texture": preset.exceptions["texture", "diagnosis"]}
    architecture = replace(architectures[name], dropout=0.0)
    initial = build_network(architecture, Inputs(inputs.shape[1:]))
    for native in (True, False):
        monkeypatch.setattr(fast_paths, "has_bfloat16", lambda device, native=native: native)
        network = copy.deepcopy(initial)
        trainer = Trainer(network, Criterion(balanced_cross_entropy, None), preset.settings, 6)
        trainer.step(inputs, None, torch.arange(6.0)[:, None] % 2)
        gradients.append(torch.cat([each.grad.flatten() for each in network.parameters()]))
    fast, plain = gradients
    assert torch.equal(fast, plain) != rounded
    assert torch.cosine_similarity(fast, plain, dim=0) > 0.9
    assert float(fast.norm() / plain.norm()) == pytest.approx(1, abs=0.1)
