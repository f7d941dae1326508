"""`seawall worker`: taking agents from a task queue, and running them in this clone."""

import asyncio
import gc
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from msgspec.structs import replace
from temporalio import activity
from temporalio.worker import Worker

from seawall.agents.runners.runner import Ending, Result
from seawall.agents.temporal.benches import benches_left, clear_bench, holding_clone
from seawall.agents.temporal.connection import address_of, connect
from seawall.agents.temporal.meeting import Meeting, meeting_for
from seawall.agents.temporal.messages import Call, Outcome, Pulse, parsed, plain
from seawall.agents.temporal.shift import Shift
from seawall.agents.temporal.slots import Slots
from seawall.agents.temporal.workflows import ACTIVITY, AgentWorkflow, RollCall
from seawall.core.errors import SeawallError
from seawall.core.text import count
from seawall.git.post import Post
from seawall.system.locks import locked_or_refused
from seawall.waves.guards import exclude_our_files, install_guards
from seawall.waves.recording import refuse_wave_agent
from seawall.waves.site import Site

_HEARTBEAT_SECONDS = 2  # its answer is also how a cancellation arrives
_HEARTBEATS_BEFORE_LOSS = 4  # at the least, however little patience the run has
_CLEARING_DELAY = 3
_THREADS_A_SLOT = 3  # one agent runs, the last is sent, and the one before is cleared away
_TIME_TO_LEAVE = timedelta(hours=1)


def serve(site: Site, remote: str | None, queue: str | None, slots: int) -> None:
    """Until a signal. Then each agent is stopped, and its work sent back for another worker."""
    gc.freeze()  # or a collection would stall every slot, to go through Temporal's modules
    refuse_wave_agent(site)
    site.git.require_version()
    meeting = meeting_for(site, remote, queue)
    lock = f"{site.repository.common_dir}/seawall/worker.lock"
    taken = SeawallError(f"Another worker has {site.root}. Give it more --slots, or clone again.")
    with (
        locked_or_refused(lock, taken),
        ThreadPoolExecutor(_THREADS_A_SLOT * slots) as threads,
        asyncio.Runner() as runner,
    ):
        runner.run(_Crew(site, meeting, Slots(slots, runner.get_loop()), threads).serve())


def _clear_later(shift: Shift) -> None:
    """Clearing holds the clone, which the slot's next agent needs first."""
    time.sleep(_CLEARING_DELAY)
    shift.clear()


class _Crew:
    def __init__(
        self, site: Site, meeting: Meeting, slots: Slots, threads: ThreadPoolExecutor
    ) -> None:
        self._site = site
        self._meeting = meeting
        self._slots = slots
        self._threads = threads
        self._post = Post(
            self._fresh_site().git,
            meeting.remote,
            lambda: holding_clone(self._fresh_site()),
            keeps_last=True,
        )
        self._name = ""
        self._leaving = asyncio.Event()

    async def serve(self) -> None:
        site, queue = self._site, self._meeting.queue
        client = await connect(site.env, queue, warns=True)
        self._name = client.identity
        self._tidy()
        signals = [signal.SIGINT, signal.SIGTERM]
        signals += [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)
        for number in signals:
            asyncio.get_running_loop().add_signal_handler(number, self._leaving.set)
        worker = Worker(
            client,
            task_queue=queue,
            workflows=[AgentWorkflow, RollCall],
            activities=[self.work],
            tuner=self._slots.as_tuner(),
            max_cached_workflows=0,  # or a workflow would wait for a dead worker that had it cached
            max_heartbeat_throttle_interval=timedelta(seconds=0.5),  # we pace them ourselves
            graceful_shutdown_timeout=_TIME_TO_LEAVE,
        )
        running = asyncio.create_task(worker.run())
        site.progress(
            f"Worker {self._name} has {count(self._slots.count, 'slot')} "
            f"on the task queue {queue}, at {address_of(client)}."
        )
        running.add_done_callback(lambda _: self._leaving.set())
        await self._leaving.wait()
        if not running.done():
            site.progress("Stopping.")
            await worker.shutdown()
        try:
            await running
        except RuntimeError as error:
            raise SeawallError(
                f"Temporal has ended this worker: {error.__cause__ or error}"
            ) from error

    def _tidy(self) -> None:
        site = self._site
        for trouble in site.policy.problems + site.policy.pending:
            site.progress(trouble)
        with site.locked():
            exclude_our_files(site)
            install_guards(site)
        for slug in benches_left(site):
            for remark in clear_bench(site, slug):
                site.progress(remark)

    @activity.defn(name=ACTIVITY)
    async def work(self, given: dict[str, Any]) -> dict[str, Any]:
        info = activity.info()
        pulse = Pulse(worker=self._name, attempt=info.attempt)
        try:
            call = parsed(given, Call)
            last = parsed(info.heartbeat_details[0], Pulse) if info.heartbeat_details else pulse
        except SeawallError as error:
            return plain(Outcome(Result(Ending.FAILED, f"On {self._name}: {error}"), pulse))
        pulse = replace(
            pulse, parcel=last.parcel, cost_usd=last.cost_usd, is_cost_estimated=bool(last.cost_usd)
        )
        self._site.progress(f"{call.name}: started")
        shift = Shift(self._fresh_site(), self._post, self._slots, call, pulse)
        outcome = await self._see_through(shift, call.patience)
        self._site.progress(f"{call.name}: {outcome.result.ending}")
        return plain(outcome)

    async def _see_through(self, shift: Shift, patience: int) -> Outcome:
        pause = min(_HEARTBEAT_SECONDS, patience / _HEARTBEATS_BEFORE_LOSS)
        working = asyncio.get_running_loop().run_in_executor(self._threads, shift.work)
        while not working.done():
            activity.heartbeat(plain(shift.pulse))
            if self._leaving.is_set():
                shift.stop()
            try:
                await asyncio.wait([working], timeout=pause)
            except asyncio.CancelledError:
                why = activity.cancellation_details()
                shift.stop(is_superseded=not (why and why.cancel_requested))
        outcome = working.result()
        self._threads.submit(_clear_later, shift)
        if outcome.result.ending is Ending.STOPPED and self._leaving.is_set():
            gone = Result(Ending.UNAVAILABLE, f"The worker {self._name} was shut down.")
            return replace(outcome, result=gone)
        return outcome

    def _fresh_site(self) -> Site:
        """With the config as it now is, and without the means to give orders through Temporal."""
        env = {k: v for k, v in self._site.env.items() if not k.startswith("TEMPORAL_")}
        return Site.at(self._site.root, env, self._site.progress)
