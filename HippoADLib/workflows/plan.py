"""What `train` takes."""

from HippoADLib.study.plan import Plan

__all__ = ["Plan"]
