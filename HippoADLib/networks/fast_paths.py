"""Two ways to run a network faster, each of which changes its output only by rounding."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

# In bfloat16, oneDNN's weight gradients are wrong, even infinite, for maps of one or two voxels
# across (torch 2.13). A box with edges of this length never shrinks that far.
MIN_ROUNDED_EDGE = 32


def fast_precision(device: str) -> AbstractContextManager[object]:
    """bfloat16 where the hardware has it. Elsewhere it is emulated, and slower than float32."""
    if device == "cuda":
        native = torch.cuda.get_device_capability()[0] >= 8
    else:
        wide = device == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
        native = wide and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.autocast(device, torch.bfloat16) if native else nullcontext()


def fold_batch_norms(network: nn.Module) -> None:
    """Into the convolutions before them. The network can then be neither trained nor saved."""
    for layers in (each for each in network.modules() if isinstance(each, nn.Sequential)):
        for index in range(len(layers) - 1):
            convolution, norm = layers[index], layers[index + 1]
            if isinstance(convolution, nn.Conv3d) and isinstance(norm, nn.BatchNorm3d):
                layers[index], layers[index + 1] = (
                    fuse_conv_bn_eval(convolution, norm),
                    nn.Identity(),
                )
    network.requires_grad_(False)
