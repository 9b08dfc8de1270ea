"""Running a job on one thread, and alone in its process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import SimpleITK as sitk
import torch
from threadpoolctl import ThreadpoolController

# Thread counts and torch's random numbers belong to the process, and Dask may run jobs in threads.
ALONE = threading.RLock()


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads change the order of sums. With one, a job gets the same numbers wherever it runs."""
    itk = sitk.ProcessObject
    with ALONE, _thread_pools().limit(limits=1, user_api="blas"):
        torch_threads, itk_threads = torch.get_num_threads(), itk.GetGlobalDefaultNumberOfThreads()
        torch.set_num_threads(1)
        itk.SetGlobalDefaultNumberOfThreads(1)
        try:
            yield
        finally:
            torch.set_num_threads(torch_threads)
            itk.SetGlobalDefaultNumberOfThreads(itk_threads)


_thread_pools = cache(ThreadpoolController)
