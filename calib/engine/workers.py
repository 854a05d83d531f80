"""Hands pieces of work to an executor: threads, processes, Dask's or the user's own."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

import cloudpickle
import loky
from threadpoolctl import ThreadpoolController

from calib._base.errors import InputError, exhaustion_explained
from calib._base.numbers import whole_number
from calib.engine.memory import keep_freed_memory
from calib.storage.provenance import Versions, code_version, versions

Answer = TypeVar("Answer")
_this_thread = threading.local()
_POLL_SECONDS = 0.1
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


class Stopped(Exception):
    """The run is ending early, because of an interruption or an error elsewhere."""


def stop_if_asked() -> None:
    """Threads cannot be killed, so long tasks call this between kernels."""
    stop = getattr(_this_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise Stopped


def all_cores() -> int:
    """Those that this process may use, within its affinity and its container's quota."""
    return loky.cpu_count()


class Workers:
    """Calls functions of the form `function(study, *arguments)`."""

    def __init__(self, submit: Callable[..., Future[Any]], count: int, stop: threading.Event, is_local: bool) -> None:
        self._submit, self.count, self.stop = submit, count, stop
        self.is_local = is_local  # threads of this process
        self.libraries: list[Versions] = [versions()]  # of this process, and of every worker that has answered

    def as_completed(
        self, function: Callable[..., Answer], tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Answer]]:
        """Each task's number and answer. Tasks are taken as workers fall free, so they can heed earlier answers."""
        waiting = enumerate(tasks)
        running: dict[Future[Any], int] = {}
        try:
            while True:
                while len(running) <= self.count and (task := next(waiting, None)):
                    running[self._submit(function, *task[1])] = task[0]
                if not running:
                    return
                # In order, so that of two failures the earlier is reported.
                for future in sorted(wait(running, _POLL_SECONDS, FIRST_COMPLETED).done, key=running.__getitem__):
                    answer, libraries = future.result()
                    if libraries not in self.libraries:
                        self.libraries.append(libraries)
                    yield running.pop(future), answer
                if self.stop.is_set():
                    raise Stopped
        finally:
            for future in running:
                future.cancel()

    def map(self, function: Callable[..., Answer], tasks: Iterable[tuple[Any, ...]]) -> list[Answer]:
        answers = dict(self.as_completed(function, tasks))
        return [answers[number] for number in range(len(answers))]


@cache
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the loaded BLAS libraries is slow, so it is redone only after an import."""
    return ThreadpoolController()


def _one_blas_thread() -> Any:
    """BLAS inside a worker would oversubscribe the cores, and its sums would depend on their number."""
    import scipy.linalg  # noqa: F401  (it brings its own BLAS, which must be loaded to be limited)

    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _unpack(parcel: bytes) -> Any:
    study = cloudpickle.loads(parcel)
    _one_blas_thread()
    keep_freed_memory()
    return study


def _call(function: Callable[..., Answer], *arguments: Any) -> tuple[Answer, Versions]:
    return function(*arguments), versions()


def _call_unpacked(
    function: Callable[..., Answer], version: str, parcel: bytes | Callable[[], bytes], *arguments: Any
) -> tuple[Answer, Versions]:
    if version != code_version():
        raise InputError(f"a worker has cvcalib {code_version()} and this run {version}; install the same on all")
    return _call(function, _unpack(parcel() if callable(parcel) else parcel), *arguments)


def _dask_client(executor: Any) -> Any:
    distributed = sys.modules.get("distributed")
    client = getattr(executor, "_client", executor)
    return client if distributed and isinstance(client, distributed.Client) else None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(f"scheduler = {address!r} needs Dask; install cvcalib[dask]") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"scheduler = {address!r} cannot be reached ({error}); give one like tcp://HOST:8786"
        ) from None


@contextmanager
def open_workers(
    study: Any, count: int | None, executor: Any, holds_gil: bool, killable: bool = False
) -> Iterator[Workers]:
    """Workers that know the study. `executor` is None, an executor, a Dask client or a Dask scheduler's address.

    `killable` asks for processes in any case: an exception that leaves the block then ends them at once.
    """
    count = None if count is None else whole_number("workers", count, 1, 4096)
    stop = threading.Event()
    keep_freed_memory()

    def start_thread() -> None:
        _this_thread.stop = stop
        _one_blas_thread()  # OpenMP's limit is per thread

    with exhaustion_explained(), ExitStack() as stack:
        stack.enter_context(_one_blas_thread())
        if isinstance(executor, str):
            executor = stack.enter_context(_connect(executor))
        shared: Any = study
        if client := _dask_client(executor):
            from calib.engine.cluster import on_every_worker

            count = count or max(2, sum(client.nthreads().values()))
            shared = stack.enter_context(on_every_worker(client, cloudpickle.dumps(study)))
            executor = client.get_executor(pure=False)
        elif executor is None and not killable and not (holds_gil and (count or all_cores()) > 1):
            executor = ThreadPoolExecutor(count or all_cores(), "calib", start_thread)
            stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        elif not isinstance(executor, ThreadPoolExecutor):
            executor, shared = executor or _processes(stack, count or all_cores()), cloudpickle.dumps(study)
        if not isinstance(executor, Executor):
            raise InputError(f"executor = {executor!r}: should be a concurrent.futures.Executor or a Dask client")

        def submit(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
            if shared is study:
                return executor.submit(_call, function, study, *arguments)
            return executor.submit(_call_unpacked, function, code_version(), shared, *arguments)

        stack.callback(stop.set)
        yield Workers(submit, count or all_cores(), stop, shared is study)


def _processes(stack: ExitStack, count: int) -> Executor:
    """Processes that need no `__main__` guard and are kept for the next run, unless this one fails."""
    executor = loky.get_reusable_executor(count, timeout=30, env=ONE_THREAD, initializer=_ignore_interrupts)
    stack.push(lambda failure, *_: failure and executor.shutdown(wait=False, kill_workers=True))
    return executor


def _ignore_interrupts() -> None:
    """Ctrl-C reaches the whole process group, and only the parent should answer it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
