"""The versions of the built-in segmenter. A release keeps the weights of each."""

from typing import Final

SEGMENTERS: Final = (1, 2)
NEWEST_SEGMENTER: Final = SEGMENTERS[-1]
