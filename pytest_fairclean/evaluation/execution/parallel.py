"""Running one job on many splits, through joblib, on no more threads than there are cores."""

import os
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController, threadpool_limits
from tqdm import tqdm

from ...arrays import Array, digest
from ...context import current
from ...errors import WorkerError
from ...scratch.mirror import in_this_mirror
from .library_options import LibraryOptions, set_warning_filters, with_this_threads_options
from .pickling import pack, unpack

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_PROCESSES = 4.0
"""Seconds of work below which starting worker processes costs more than it saves."""


def cores(n_jobs: int | None) -> int:
    """Count the cores to use. Under xdist, each worker has its share of the machine."""
    share = max(1, joblib.cpu_count() // int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
    if n_jobs is None or n_jobs == -1:
        return share
    return min(n_jobs, share)


def run_all(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    n_jobs: int | None,
    thread_safe: bool,
    title: str,
    seconds_each: float = 0,
) -> list[Result]:
    """Run `job` on each item, in threads if it is `thread_safe`, with a progress bar `title`.

    `seconds_each` is what earlier items took, if that is known.
    """
    bar = tqdm(
        desc=title,
        total=len(items),
        unit="split",
        file=current().terminal,
        disable=None,
        delay=1,
        leave=False,
        dynamic_ncols=True,
    )
    results = []
    with bar, threadpool_limits(1):
        try:
            for result in _results(job, items, n_jobs, thread_safe, seconds_each):
                results.append(result)
                bar.update()
        except Exception as error:
            if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
                raise WorkerError(
                    "A worker process died, most often for lack of memory. Lower n_jobs or "
                    f"max_rows; n_jobs=1 also shows a crash in your own code. ({error})"
                ) from None
            raise
    return results


def _results(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int | None,
    thread_safe: bool,
    seconds_each: float,
) -> Iterator[Result]:
    backend = type(get_active_backend(prefer="threads")[0])
    is_cluster = not backend.__module__.startswith("joblib._parallel_backends")
    workers = cores(n_jobs)
    if is_cluster:
        return _in_processes(_packed(job), items, n_jobs or -1)
    if workers > 1 and thread_safe:
        return _in_threads(job, items, workers)
    return _here_until_long(job, items, workers, seconds_each)


def _in_threads(
    job: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    """Use threads: the steps that allow them spend their time outside the interpreter lock."""
    job = with_this_threads_options(job)
    openmp = ThreadpoolController().select(user_api="openmp")

    def on_one_core(item: Item) -> Result:
        openmp.limit(limits=1)  # each thread has a limit of its own, which ends with it
        return job(item)

    filters = list(warnings.filters)
    try:
        run = joblib.Parallel(workers, backend="threading", return_as="generator")
        yield from run(joblib.delayed(on_one_core)(item) for item in items)
    finally:  # libraries save and restore the filters, which goes wrong across threads
        set_warning_filters(filters)


def _here_until_long(
    job: Callable[[Item], Result], items: Sequence[Item], workers: int, seconds_each: float
) -> Iterator[Result]:
    """Work in this process, and hand the rest to others once it looks long enough."""
    rest = list(items)
    while rest:
        is_long = seconds_each * len(rest) > _WORTH_PROCESSES
        if workers == 1 or not is_long or len(rest) < 2:
            started = time.perf_counter()
            yield job(rest.pop(0))
            seconds_each = time.perf_counter() - started
            continue
        try:
            parcel = _packed(job)
        except (pickle.PicklingError, TypeError):  # it holds a lock or a connection
            workers = 1
            continue
        # joblib reuses its workers only while their initializer's arguments stay the same.
        start = {"initializer": _start_worker, "initargs": (os.getpid(), _surroundings())}
        with joblib.parallel_config("loky", inner_max_num_threads=1, **start):
            yield from _in_processes(parcel, rest, workers)
        return


def _surroundings() -> str:
    """Hash what a worker inherits when it starts, and a test may have changed since."""
    variables = sorted(each for each in os.environ.items() if each[0] != "PYTEST_CURRENT_TEST")
    return digest(repr((variables, os.getcwd(), sys.path)))


def _start_worker(parent: int, _surroundings: str) -> None:
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """End this worker when its parent is gone, as after SIGTERM.

    Once the last worker has ended, joblib's resource tracker removes the shared copy of the data.
    """
    # On Windows a virtual environment's launcher stands between the two.
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _packed(job: Callable[[Any], Any]) -> Array:
    return pack((in_this_mirror(job), LibraryOptions.current()))


def _in_processes(parcel: Array, items: Sequence[Any], n_jobs: int) -> Iterator[Any]:
    generates = get_active_backend()[0].supports_return_generator
    run = joblib.Parallel(n_jobs, return_as="generator" if generates else "list", batch_size=1)
    yield from run(joblib.delayed(_run_packed)(parcel, item) for item in items)


def _run_packed(parcel: Array, item: Any) -> Any:
    job, options = unpack(parcel)
    with threadpool_limits(1), options.applied():
        return job(item)
