"""Running the segmenter's network.

Importing torch takes as long as reading and registering a scan, so it is put off until here, and
can happen in another process meanwhile.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from HippoADLib import resources
from HippoADLib.execution.threads import one_thread
from HippoADLib.imaging.image import Array

if TYPE_CHECKING:
    from HippoADLib.networks.unet import UNet


def network_outputs(version: int, device: str, inputs: Array) -> Array:
    """(sides, outputs, x, y, z) from 0 to 1, of (sides, 2, x, y, z)."""
    import torch

    from HippoADLib.networks.fast_paths import fast_precision

    network = loaded_network(version, device)
    with one_thread(), torch.inference_mode(), fast_precision(device):
        # Both sides at once: torch gives a batch of one to a convolution that is twice as slow.
        logits = network(torch.from_numpy(inputs).to(device))
        return np.asarray(logits.float().contiguous().sigmoid().cpu())


@cache
def loaded_network(version: int, device: str) -> "UNet":
    return load_network(version).to(device)


def load_network(version: int) -> "UNet":
    """Its outputs are the hippocampus and, after version 1, the ventricle and its own error.

    Version 1 is stored with its batch norms, and later ones with them folded.
    """
    from safetensors.torch import load_file

    from HippoADLib.networks.fast_paths import fold_batch_norms
    from HippoADLib.networks.unet import UNet

    weights = load_file(resources.segmenter_weights(version))
    network = UNet(inputs=2, outputs=len(weights["head.bias"])).eval()
    if version == 1:
        network.load_state_dict(weights)
        fold_batch_norms(network)
    else:
        fold_batch_norms(network)
        network.load_state_dict(weights)
    return network
