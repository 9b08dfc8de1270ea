"""Ways to run a network faster, each of which changes its output only by rounding."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

# In bfloat16, oneDNN's weight gradients are wrong, even infinite, for maps of one or two voxels
# across (torch 2.13). A box with edges of this length never shrinks that far, nor does its band.
MIN_ROUNDED_EDGE = 32
# The oldest torch in which bfloat16 on a CPU, and the public query for it, have been checked.
BFLOAT16_TORCH = "2.13"


def fast_precision(device: str) -> AbstractContextManager[object]:
    """bfloat16 where the hardware has it. Elsewhere it is emulated, and slower than float32."""
    return torch.autocast(device, torch.bfloat16) if has_bfloat16(device) else nullcontext()


def has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.get_device_capability()[0] >= 8
    return (
        device == "cpu"
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.__version__ >= BFLOAT16_TORCH
        and bool(torch.cpu.get_capabilities()["avx512_bf16"])
    )


def trains_in_float32(layer: nn.Module, inputs: Tensor) -> bool:
    """On a CPU. There the arithmetic limits the speed, and other forms of a layer can save some."""
    if not (layer.training and inputs.is_cpu):
        return False
    # A product shows autocast too, the query for which differs between versions of torch.
    return (inputs.new_ones(1, 1) @ inputs.new_ones(1, 1)).dtype == torch.float32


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
