"""Keeping a second core busy while one scan or one person is measured."""

import operator
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from HippoADLib.execution.workers import Call, Compute, second_process


def segmenter_call(compute: Compute, version: int, device: str) -> AbstractContextManager[Call]:
    """Where only the segmenter needs torch, another process imports it while this one registers."""
    if compute.jobs == 1 or "torch" in sys.modules:
        return nullcontext(operator.call)
    return second_process(partial(_load_segmenter, version, device))


def _load_segmenter(version: int, device: str) -> None:
    from HippoADLib.segmentation.inference import loaded_network

    loaded_network(version, device)
