"""Keeping each shard on its worker.

Left alone, Dask sends a task to an idle worker and copies the task's inputs there, until every
worker holds every shard. A fixed worker restriction would prevent that, but would also hang once
that worker was gone. So the restrictions here follow the shard.
"""

from collections.abc import Iterable
from typing import Any

from dask.typing import Key
from distributed import Scheduler, SchedulerPlugin
from distributed.scheduler import TaskState

SHARD_PREFIX = "nearkin-shard-"


def is_shard(key: Key) -> bool:
    return isinstance(key, tuple) and str(key[0]).startswith(SHARD_PREFIX)


class PinToShards(SchedulerPlugin):
    """Lets a task that needs a shard run only where the shard is."""

    name = "nearkin-pin-to-shards"
    idempotent = True

    async def start(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler

    def update_graph(self, scheduler: Scheduler, *, tasks: list[Key], **_: Any) -> None:
        self._pin_visits_to(filter(is_shard, tasks))

    def transition(self, key: Key, start: str, finish: str, *args: Any, **_: Any) -> None:
        if finish == "memory" and is_shard(key):  # built, or built again after a worker died
            self._pin_visits_to([key])

    def remove_worker(
        self, scheduler: Scheduler, worker: str, *, stimulus_id: str, **_: Any
    ) -> None:
        # A worker that retires in good order has handed its shards on.
        visits = self._pin_visits_to(filter(is_shard, scheduler.tasks))
        stranded = [task for task in visits if task.state == "no-worker"]
        scheduler.transitions({task.key: "processing" for task in stranded}, stimulus_id)

    def _pin_visits_to(self, keys: Iterable[Key]) -> list[TaskState]:
        visits: list[TaskState] = []
        for shard in map(self.scheduler.tasks.get, keys):
            if shard is not None and shard.who_has:
                holders = [worker.address for worker in shard.who_has]
                self.scheduler.set_restrictions({task.key: holders for task in shard.dependents})
                visits += shard.dependents
        return visits
