"""How many agents a worker takes from its queue."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock

from temporalio.worker import (
    CustomSlotSupplier,
    FixedSizeSlotSupplier,
    SlotMarkUsedContext,
    SlotPermit,
    SlotReleaseContext,
    SlotReserveContext,
    WorkerTuner,
)

_OTHER_TASKS = FixedSizeSlotSupplier(100)  # Temporal's default


class Slots(CustomSlotSupplier):
    """Frees a slot when its agent ends, not when its work has been sent. Any thread may use it."""

    def __init__(self, count: int, loop: asyncio.AbstractEventLoop) -> None:
        self.count = count
        self._permits = 0
        self._vacated = 0
        self._counting = Lock()
        self._loop = loop
        self._may_be_free = asyncio.Event()

    def as_tuner(self) -> WorkerTuner:
        return WorkerTuner.create_composite(
            activity_supplier=self,
            workflow_supplier=_OTHER_TASKS,
            local_activity_supplier=_OTHER_TASKS,
            nexus_supplier=_OTHER_TASKS,
        )

    @contextmanager
    def vacated(self) -> Iterator[None]:
        """For an activity whose agent has ended."""
        self._change(vacated=1)
        try:
            yield
        finally:
            self._change(vacated=-1)

    async def reserve_slot(self, ctx: SlotReserveContext) -> SlotPermit:
        while not (permit := self.try_reserve_slot(ctx)):
            self._may_be_free.clear()
            await self._may_be_free.wait()
        return permit

    def try_reserve_slot(self, ctx: SlotReserveContext) -> SlotPermit | None:
        with self._counting:
            # No more than twice as many, or a worker whose pushes hang would take every agent.
            if self._permits >= self.count + min(self._vacated, self.count):
                return None
            self._permits += 1
        return SlotPermit()

    def mark_slot_used(self, ctx: SlotMarkUsedContext) -> None:
        """It has been counted since it was reserved."""

    def release_slot(self, ctx: SlotReleaseContext) -> None:
        self._change(permits=-1)

    def _change(self, *, permits: int = 0, vacated: int = 0) -> None:
        with self._counting:
            self._permits += permits
            self._vacated += vacated
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._may_be_free.set)
