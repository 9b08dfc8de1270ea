"""Running a job on one thread, and alone in its process.

Threads change the order of sums. With one, a job gets the same numbers wherever it runs.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Value = TypeVar("Value")
# Thread counts and torch's random numbers belong to the process, and Dask may run jobs in threads.
ALONE = threading.RLock()


@contextmanager
def one_thread() -> Iterator[None]:
    import torch

    with one_blas_thread():
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For work that may do without torch."""
    with ALONE, _thread_pools().limit(limits=1, user_api="blas"):
        yield


def computed_once(function: Callable[..., Value]) -> Callable[..., Value]:
    """A cache for numbers that later jobs share: who asks first must not change their digits."""
    return cache(one_blas_thread()(function))


_thread_pools = cache(ThreadpoolController)
