import ctypes.util

import pytest
import torch

from HippoADLib import resources


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    if not ctypes.util.find_library("EGL"):
        pytest.skip("no EGL library: install libegl1, libegl-mesa0 and libgl1-mesa-dri")
    # A CUDA build of torch loads Triton with its first optimiser, and Triton's LLVM crashes the
    # process if Mesa's was loaded before it. Slicer itself never loads both.
    torch.optim.SGD([torch.zeros(1)])
    from Testing.slicer_host.application import Application

    return Application(tmp_path_factory.mktemp("slicer"))


@pytest.fixture
def train_ui(host):
    widget = host.open_module(resources.ROOT.parent / "HippoADTrain" / "HippoADTrain.py")
    yield widget.panel.ui
    host.close_module(widget)


@pytest.fixture
def ui(host):
    """The widgets of the real module's panel, over an empty scene."""
    widget = host.open_module(resources.ROOT.parent / "HippoAD" / "HippoAD.py")
    yield widget.panel.ui
    host.close_module(widget)
    assert not list(host.temporary.iterdir())
