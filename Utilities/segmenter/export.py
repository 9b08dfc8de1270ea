"""Write a trained stage to Resources/, with its hippocampus output alone, in half precision.

Usage: python -m Utilities.segmenter.export WORK STAGE
"""

import sys
from pathlib import Path

from safetensors.torch import save_file

from HippoADLib import resources
from Utilities.segmenter.examples import Output
from Utilities.segmenter.train import load_network

METADATA = {"licence": "CC BY-SA 4.0", "card": "docs/segmenter.md"}


def main(work: Path, stage: str) -> None:
    weights = load_network(work, stage).half().state_dict()
    for name in ("head.weight", "head.bias"):
        weights[name] = weights[name][[Output.HIPPOCAMPUS]]
    save_file({k: v.contiguous() for k, v in weights.items()}, resources.SEGMENTER, METADATA)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
