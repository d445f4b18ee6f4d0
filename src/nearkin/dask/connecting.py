"""A client for the command line, whose failures are plain errors."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager

from distributed import Client, KilledWorker, LocalCluster, Security, rpc
from distributed.comm.core import CommClosedError

from nearkin.errors import InputError
from nearkin.search.threads import thread_count

_PATIENCE = 4  # seconds


def local_cluster(workers: int, **options: object) -> LocalCluster:
    """Worker processes of one thread each, which listen on loopback only."""
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Even without a dashboard the scheduler serves HTTP, and would want port 8787 for it.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        env={"POLARS_MAX_THREADS": "1"},
        **options,
    )


async def _greet(address: str) -> None:
    """A client would wait for ever on a port that is open, but is not a scheduler's."""
    async with rpc(address, connection_args=Security().get_connection_args("client")) as peer:
        if (kind := (await peer.identity())["type"]) != "Scheduler":
            raise ConnectionError(f"This is the address of a {kind}.")


@contextmanager
def connect(address: str, n_tasks: int) -> Iterator[Client]:
    """A client of the scheduler at `address`, or of a cluster started here if that is "local"."""
    with ExitStack() as stack:
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable()  # Dask, Tornado and asyncio all log tracebacks of what is reported here.
        target: str | LocalCluster = address
        if address == "local":
            workers = min(n_tasks, thread_count())
            cluster = local_cluster(workers, memory_limit=0, silence_logs=logging.CRITICAL)
            target = stack.enter_context(cluster)
        try:
            if address != "local":
                asyncio.run(asyncio.wait_for(_greet(address), _PATIENCE))
            client = stack.enter_context(Client(target, timeout=_PATIENCE, set_as_default=False))
        except Exception as error:  # What else listens there may answer anything.
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}. Check that it runs and that its "
                "address looks like tcp://HOST:8786, or give --scheduler local."
            ) from error
        try:
            yield client
        except KilledWorker as error:
            raise InputError(
                "Worker after worker died, most likely for want of memory. Give each more."
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise InputError(f"Lost the scheduler at {address}. Restart it and retry.") from error
        except ModuleNotFoundError as error:
            raise InputError(
                f"The cluster lacks {error.name}. Install nearkin with its dask extra on the "
                "scheduler and on every worker."
            ) from error
