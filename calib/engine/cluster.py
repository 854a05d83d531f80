"""Getting a study to Dask's workers. This module needs the `dask` extra."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import cast

from distributed import Client, WorkerPlugin, get_worker


class _Parcel(WorkerPlugin):
    """A plugin reaches each worker once, late ones too. A task's result would be dropped when idle, and sent again."""

    def __init__(self, content: bytes) -> None:
        self.content = content


def _content(name: str) -> bytes:
    return cast(_Parcel, get_worker().plugins[name]).content


@contextmanager
def on_every_worker(client: Client, content: bytes) -> Iterator[Callable[[], bytes]]:
    """Gives a small function that returns `content` on any of the cluster's workers."""
    name = f"calib-{uuid.uuid4().hex}"
    client.register_plugin(_Parcel(content), name=name)
    try:
        yield partial(_content, name)
    finally:
        if client.status == "running":
            client.unregister_worker_plugin(name)
