"""The predicting networks by name."""

from HippoADLib.catalogue.representations import is_own_network
from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Inputs, Linear, Network
from HippoADLib.networks.convnet import ConvNet
from HippoADLib.networks.own import OwnNetwork
from HippoADLib.networks.pointnet import PointNet
from HippoADLib.networks.resnet import ResNet
from HippoADLib.networks.spiralnet import SpiralNet

NETWORKS: dict[str, type[Network]] = {
    "resnet": ResNet,
    "convnet": ConvNet,
    "pointnet": PointNet,
    "spiralnet": SpiralNet,
    "linear": Linear,
}


def build_network(architecture: Architecture, inputs: Inputs) -> Network:
    """Building a user's own network imports its code."""
    kind = OwnNetwork if is_own_network(architecture.name) else NETWORKS[architecture.name]
    return kind(architecture, inputs)
