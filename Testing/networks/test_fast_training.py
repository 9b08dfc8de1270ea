"""Winograd's convolution and the ResNet's stem, against torch's own layers in float64."""

import copy
from dataclasses import replace

import pytest
import torch
from torch.nn import functional

from HippoADLib.learning.presets import PRESETS
from HippoADLib.networks import winograd
from HippoADLib.networks.base import Inputs
from HippoADLib.networks.building import build_network
from HippoADLib.networks.winograd import WinogradConv3d


@pytest.fixture(autouse=True)
def _at_any_size(monkeypatch):
    monkeypatch.setattr(winograd, "MIN_VALUES", 0)


def assert_near(fast, plain, share):
    assert (fast - plain).norm() <= share * plain.norm()


@pytest.mark.parametrize("shape", [(2, 32, 8, 3, 5), (1, 40, 24, 4, 1), (3, 8, 16, 6, 6)])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last_3d])
def test_winograds_form_gives_the_convolution_and_its_gradients(shape, layout, monkeypatch):
    torch.manual_seed(0)
    layer = WinogradConv3d(shape[1], 7)
    x = torch.randn(shape).contiguous(memory_format=layout).requires_grad_()
    plain = functional.conv3d(x.double(), layer.weight.double(), padding=1)
    monkeypatch.setattr(functional, "conv3d", None)
    fast, pull = layer(x), torch.randn(plain.shape)
    gradients = (torch.autograd.grad((y * pull).sum(), (x, layer.weight)) for y in (fast, plain))
    for found, expected in ((fast, plain), *zip(*gradients, strict=True)):
        assert_near(found, expected, 5e-5)


@pytest.mark.parametrize("box", [(16, 16, 16), (17, 12, 9)])
@pytest.mark.parametrize("activation", ["relu", "elu"])
@pytest.mark.parametrize("momentum", [0.1, None])
def test_the_papers_resnet_trains_as_its_plain_layers_do(box, activation, momentum):
    """The images are smooth and far from 0, which is the worst case for a variance from moments."""
    torch.manual_seed(0)
    architecture = replace(PRESETS["paper"].architectures["resnet"], activation=activation)
    fast = build_network(architecture, Inputs((2, *box)))
    norm = fast.layers[0][1]
    norm.momentum = momentum
    for parameter in norm.parameters():
        torch.nn.init.uniform_(parameter, -1, 1)
    plain, passes = copy.deepcopy(fast).double(), []
    for network in (fast, plain):
        network.layers[0].register_forward_hook(lambda _, given, __: passes.append(given[0].dtype))

    for _ in range(2):
        images, pull = 2 + functional.interpolate(torch.rand(3, 2, 4, 4, 4), box), torch.randn(3, 2)
        logits = fast(images, None), plain(images.double(), None)
        assert_near(*logits, 1e-4)
        for each in logits:
            (each * pull).sum().backward()

    assert passes == [torch.float64] * 2
    # A ReLU at the edge of 0 may switch with the rounding.
    share = 2e-2 if activation == "relu" else 1e-3
    for found, expected in zip(fast.parameters(), plain.parameters(), strict=True):
        assert_near(found.grad, expected.grad, share)
    for found, expected in zip(fast.buffers(), plain.buffers(), strict=True):
        assert_near(found.double(), expected.double(), 1e-4)


def test_under_autocast_the_papers_resnet_keeps_its_plain_layers():
    network, passes = (
        build_network(PRESETS["paper"].architectures["resnet"], Inputs((1, 16, 16, 16))),
        [],
    )
    network.layers[0].register_forward_hook(lambda _, __, output: passes.append(output.dtype))
    with torch.autocast("cpu", torch.bfloat16):
        network(torch.rand(2, 1, 16, 16, 16), None)
    assert passes == [torch.bfloat16]
