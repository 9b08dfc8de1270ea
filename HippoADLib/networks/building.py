"""The predicting networks by name."""

from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Inputs, Linear, Network
from HippoADLib.networks.convnet import ConvNet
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
    return NETWORKS[architecture.name](architecture, inputs)
