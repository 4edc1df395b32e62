"""The executor on Dask. Large arrays travel as files on storage that every machine sees at the same path."""

import io
import pickle
import secrets
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from typer import Option

from offline.compute.executor import Executor, Result, Stored, Threads, in_order, native_threads_within_quota
from reelkin.artifacts import serializing
from reelkin.base.errors import InputError
from reelkin.base.shell import install_command
from reelkin.models.neighbors import VectorIndex, search_on_one_thread

_LARGE = 1 << 16  # bytes
_PATIENCE = 20  # seconds
_LOCKS, _NEW_LOCK = (type(threading.Lock()), type(threading.RLock())), "lock"

Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the heavy steps on this Dask scheduler.")]


@contextmanager
def open_executor(scheduler: str | None, shared_folder: Path, prefix: str) -> Iterator[Executor]:
    """This machine's threads or, given a scheduler, its cluster, with files in a new folder inside `shared_folder`."""
    if scheduler is None:
        with native_threads_within_quota():
            yield Threads()
        return
    try:
        import distributed
    except ImportError:
        raise InputError(f"--scheduler needs Dask. Install it with: {install_command('cluster')}") from None
    dask: Any = distributed
    try:
        client = dask.Client(scheduler, timeout=_PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client, tempfile.TemporaryDirectory(prefix=prefix, dir=shared_folder.resolve()) as folder:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {scheduler} has no workers") from None
        if blind := [worker for worker, sees in client.run(Path.is_dir, Path(folder)).items() if not sees]:
            raise InputError(
                f"worker {blind[0]} can't read {folder}: every machine needs the model folder at that path"
            )
        yield _Cluster(client, Path(folder))


class _Packed(NamedTuple):
    pickled: bytes
    folder: Path  # of the arrays and indexes that it names


class _Cluster:
    """A task holds its own arguments, so Dask can run it again when a worker dies."""

    def __init__(self, client: Any, folder: Path) -> None:
        self._client, self._folder = client, folder

    def share(self, value: Stored) -> Stored:
        shared: Stored = _unpack(_pack(value, self._folder))
        return shared

    def empty(self, length: int, kind: Any) -> Any:
        path = self._folder / f"{secrets.token_hex(8)}.npy"
        return np.asarray(np.lib.format.open_memmap(path, "w+", kind, (int(length),)))

    def map(self, function: Callable[..., Result], spans: list[range], *arguments: Any) -> Iterator[Result]:
        with tempfile.TemporaryDirectory(dir=self._folder) as folder, self._client.get_executor(pure=False) as pool:
            packed = _pack((function, arguments), Path(folder))
            threads = max(sum(self._client.nthreads().values()), 1)
            yield from in_order((pool.submit(_run, span, packed) for span in spans), 2 * threads)


def _run(span: range, packed: _Packed) -> Any:
    search_on_one_thread()
    function, arguments = _unpack(packed)
    return function(span, *arguments)


def _pack(value: Any, folder: Path) -> _Packed:
    """Pickle, with a path in place of each index and large array. One that is mapped already is not written again.

    Each copy of a live model, as an export sends, gets locks of its own.
    """
    own = Path(tempfile.mkdtemp(dir=folder))
    _Packer(buffer := io.BytesIO(), serializing.Writer(own)).dump(value)
    return _Packed(buffer.getvalue(), own)


class _Packer(pickle.Pickler):
    def __init__(self, buffer: io.BytesIO, writer: serializing.Writer) -> None:
        super().__init__(buffer)
        self._writer = writer

    def persistent_id(self, part: Any) -> Any:
        if isinstance(part, _LOCKS):
            return _NEW_LOCK
        if isinstance(part, np.ndarray) and (place := serializing.place_if_mapped(part)):
            return place
        is_large = isinstance(part, np.ndarray) and part.nbytes >= _LARGE
        return self._writer.save(part) if is_large or isinstance(part, VectorIndex) else None


def _unpack(packed: _Packed) -> Any:
    reader = serializing.Reader(packed.folder)

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, layout: Any) -> Any:
            return threading.RLock() if layout == _NEW_LOCK else reader.load(layout)

    return Unpacker(io.BytesIO(packed.pickled)).load()
