"""Spreading the shards evenly, and keeping each on its worker.

Left alone, Dask builds a shard on whichever worker is free, and later copies it to any that is
idle, until every worker holds every shard. Fixed worker restrictions would prevent that, but would
hang once a worker was gone. So the restrictions here follow the workers and the shards.
"""

import math
from collections import Counter, defaultdict
from typing import Any

from dask.typing import Key
from distributed import Scheduler, SchedulerPlugin
from distributed.scheduler import TaskState, WorkerState


def is_shard(key: Key) -> bool:
    return isinstance(key, tuple) and str(key[0]).startswith("nearkin-shard-")


class Placement(SchedulerPlugin):
    """Gives no worker more than its share of a model's shards, and runs their visits there."""

    name = "nearkin-placement"
    idempotent = True

    async def start(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.room: dict[str, dict[str, int]] = {}  # by model and worker, for shards yet to come

    def update_graph(self, scheduler: Scheduler, *, tasks: list[Key], **_: Any) -> None:
        shards = [scheduler.tasks[key] for key in tasks if is_shard(key) and key in scheduler.tasks]
        for shard in shards:
            self._pin(shard)
        if not all(map(_homes, shards)):
            self._share_out()

    def transition(self, key: Key, start: str, finish: str, *args: Any, **_: Any) -> None:
        if finish not in ("processing", "memory") or not is_shard(key):
            return
        shard = self.scheduler.tasks[key]
        self._pin(shard)
        if shard.processing_on:
            room, worker = self.room.get(shard.group.name, {}), shard.processing_on.address
            room[worker] = room.get(worker, 0) - 1
            if room[worker] <= 0:
                self._share_out()

    def add_worker(self, scheduler: Scheduler, worker: str) -> None:
        self._share_out()

    def remove_worker(
        self, scheduler: Scheduler, worker: str, *, stimulus_id: str, **_: Any
    ) -> None:
        # Its shards are to be built again, or were handed on if it retired in good order.
        shards = self._share_out()
        tasks = [task for shard in shards for task in (shard, *shard.dependents)]
        stranded = [task.key for task in tasks if task.state == "no-worker"]
        scheduler.transitions(dict.fromkeys(stranded, "processing"), stimulus_id)

    def _pin(self, shard: TaskState) -> None:
        """Hold the shard, and the tasks that need it, to where it is."""
        if homes := [worker.address for worker in _homes(shard)]:
            tasks = shard, *shard.dependents
            self.scheduler.set_restrictions({task.key: homes for task in tasks})

    def _share_out(self) -> list[TaskState]:
        """Let shards without a home go only to workers that have room. Returns all shards."""
        models = defaultdict(list)
        for key, task in self.scheduler.tasks.items():
            if is_shard(key):
                models[task.group.name].append(task)
        workers, self.room = self.scheduler.workers.values(), {}
        for name, shards in models.items():
            held = Counter(worker for shard in shards for worker in _homes(shard))
            a_thread = len(shards) / max(self.scheduler.total_nthreads, 1)
            room = {w.address: math.ceil(a_thread * w.nthreads) - held[w] for w in workers}
            self.room[name] = {address: left for address, left in room.items() if left > 0}
            for shard in shards:
                self.scheduler.set_restrictions({shard.key: self.room[name]})
                self._pin(shard)
        return [shard for shards in models.values() for shard in shards]


def _homes(shard: TaskState) -> set[WorkerState]:
    return {shard.processing_on} if shard.processing_on else shard.who_has or set()
