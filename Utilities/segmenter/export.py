"""Write a trained stage to Resources/, without the Decathlon's output, in half precision.

Usage: python -m Utilities.segmenter.export WORK STAGE
"""

import sys
from pathlib import Path

from safetensors.torch import save_file

from HippoADLib import resources
from HippoADLib.catalogue.segmenters import NEWEST_SEGMENTER
from Utilities.segmenter.examples import Output
from Utilities.segmenter.train import trained_network

METADATA = {"licence": "CC BY-SA 4.0", "card": "docs/segmenter.md"}


def main(work: Path, stage: str) -> None:
    weights = trained_network(work, stage).half().state_dict()
    for name in ("head.weight", "head.bias"):
        weights[name] = weights[name][: Output.DECATHLON]
    path = resources.segmenter_weights(NEWEST_SEGMENTER)
    save_file({k: v.contiguous() for k, v in weights.items()}, path, METADATA)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
