"""The runner that has a worker do each attempt, and brings the result into the worktree here."""

import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from threading import Lock

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from seawall.agents.halting import Halt
from seawall.agents.runners.choice import Choice, local_runner
from seawall.agents.runners.runner import Assignment, Ending, Result, Watch
from seawall.agents.temporal.desks import Desk, desk_for
from seawall.agents.temporal.line import Line
from seawall.agents.temporal.meeting import meeting_for
from seawall.agents.temporal.messages import VERSION, Call, Order, Outcome, Pulse, as_letter
from seawall.agents.temporal.server import ServerLostError, WorkOverdueError
from seawall.core.errors import SeawallError
from seawall.core.text import quote
from seawall.git.rescue import keep_commit
from seawall.git.runner import GitError
from seawall.store.redaction import redact
from seawall.system.files import name_for, read_bytes, read_text, write_atomically
from seawall.system.versions import decode_versioned
from seawall.waves.site import Site

_TRANSFER_SECONDS = 3600  # for a worker's fetches and pushes, beside the agent's own time


class _Ticket(Struct, frozen=True):
    """Written before a workflow starts and removed once its work is here, so a run can reattach."""

    call: Call
    terms: str
    mark: str  # the desk's, when the parcel was sent
    version: int = VERSION


class TemporalRunner:
    def __init__(self, site: Site, choice: Choice) -> None:
        self._site = site
        self._choice = Choice(*(getattr(choice, name) for name in Choice.__struct_fields__))
        self._wanted = choice.remote, choice.task_queue
        self._on_worker = local_runner(site, choice)
        self.knows_protocol = self._on_worker.knows_protocol
        self._lines: dict[str, Line] = {}
        self._opening = Lock()

    def check(self) -> None:
        """Each worker proves its own client's hooks, before each attempt."""
        if (command := self._choice.agent_command) is not None:
            self._on_worker.check()
            if redact(command, len(command) * 2) != command:
                raise SeawallError(
                    "The agent command seems to hold a secret, and would go to the Git remote. "
                    "Use a variable or a script that the workers have."
                )
        self._line_for(self._site)

    def reach(self, root: str) -> None:
        self._line_for(self._site_at(root))

    def describe(self, commands: Sequence[str]) -> list[str]:
        line = self._line_for(self._site)
        return [
            f"They run on the workers of {line.meeting.queue}, at {line.server.address}.",
            f"Your commits, the plan and their work go through the remote {line.meeting.remote}.",
            *self._on_worker.describe(commands),
        ]

    def run(self, assignment: Assignment, watch: Watch) -> Result:
        watch.has_worked(None)
        site = self._site_at(assignment.directory)
        line = self._line_for(site)
        try:
            with line.in_use():
                result = _Attempt(site, line, self._choice, assignment, watch).see_through()
        except ServerLostError as error:
            raise Halt(f"{error} Agents may still be at work, and a run reattaches.") from error
        except WorkOverdueError as error:
            result = Result(
                Ending.STOPPED if watch.should_stop() else Ending.UNAVAILABLE, str(error)
            )
        if result.ending is Ending.STOPPED and line.server.is_deserted:
            raise Halt(line.nobody_answers)
        return result

    def _site_at(self, directory: str) -> Site:
        """A new one, for one thread, with the caps that were approved."""
        site = Site.at(directory, self._site.env, self._site.progress)
        site.policy = self._site.policy
        return site

    def _line_for(self, site: Site) -> Line:
        """Each repository of a plan has workers of its own."""
        with self._opening:
            if site.root not in self._lines:
                meeting = meeting_for(site, *self._wanted)
                if any(line.meeting.queue == meeting.queue for line in self._lines.values()):
                    raise SeawallError(
                        f"{site.root} needs workers of its own, and {meeting.queue} is another "
                        "repository's queue. Leave out --task-queue."
                    )
                self._lines[site.root] = Line(site, meeting)
            line = self._lines[site.root]
        if line.server.is_deserted:
            raise Halt(line.nobody_answers)
        return line


class _Attempt:
    def __init__(
        self, site: Site, line: Line, choice: Choice, assignment: Assignment, watch: Watch
    ) -> None:
        self._site = site
        self._line = line
        self._choice = choice
        self._assignment = assignment
        self._watch = watch
        self._desk: Desk = desk_for(site, assignment)
        place = name_for(f"{assignment.manifest} {assignment.directory}/{self._desk.name}")
        self._ticket_path = f"{site.records.home}/tickets/{place}.json"
        terms = (assignment.terms or assignment.brief, assignment.model, choice)
        self._terms = sha256(repr(terms).encode()).hexdigest()

    def see_through(self) -> Result:
        if result := self._reattach():
            return result
        with self._line.packing:
            if self._watch.should_stop():
                return Result(Ending.STOPPED)
            ticket = self._pack()
        self._line.post.send(ticket.call.mailbox, ticket.call.parcel)
        if self._watch.should_stop():  # a push may take long
            self._line.spent.add(ticket.call.mailbox)
            return Result(Ending.STOPPED)
        self._keep(ticket)
        self._line.server.start(ticket.call)
        forgotten = Result(Ending.UNAVAILABLE, "Temporal no longer knows its workflow.")
        return self._collect(ticket, is_wanted=True) or forgotten

    def _reattach(self) -> Result | None:
        """To what a run that was killed left. If it is out of date, only its work is taken."""
        path = self._ticket_path
        if not (ticket := decode_versioned(read_bytes(path), _Ticket, VERSION, path)):
            return None
        is_wanted = (ticket.terms, ticket.mark) == (self._terms, self._desk.look()[1])
        self._watch.did("Reattaching." if is_wanted else "Stopping an attempt that is out of date.")
        result = self._collect(ticket, is_wanted=is_wanted, was_away=True)
        return result if is_wanted and result and result.ending is not Ending.STOPPED else None

    def _pack(self) -> _Ticket:
        site, desk, caps = self._site, self._desk, self._site.settings.waves
        contents, mark = desk.look()
        order = Order(
            assignment=replace(self._assignment, variables={}, terms="", papers=()),
            choice=self._choice,
            root=site.root,
            plan=read_text(self._assignment.manifest),
            papers={path: text for path in self._assignment.papers if (text := read_text(path))},
            record=desk.record,
            target_tip=site.tip_of(desk.record.target) if desk.record else contents.head,
            preset=site.settings.preset,
            turns=caps.agent_turns,
            seconds=caps.agent_timeout,
            dollars=self._watch.dollars_left,
        )
        parcel = self._line.post.wrap(contents, as_letter(order), [order.target_tip])
        seconds = min(caps.agent_timeout + caps.timeout + _TRANSFER_SECONDS, 2**31)
        ids = os.urandom(6).hex(), self._line.id
        call = Call(*ids, desk.name, parcel, caps.worker_timeout, seconds)
        return _Ticket(call, self._terms, mark)

    def _keep(self, ticket: _Ticket) -> None:
        write_atomically(self._ticket_path, msgspec.json.encode(ticket), private=True)

    def _collect(
        self, ticket: _Ticket, *, is_wanted: bool, was_away: bool = False
    ) -> Result | None:
        relay = _Relay(self._watch, is_wanted=is_wanted)
        try:
            outcome = self._line.server.follow(ticket.call, relay)
        except WorkOverdueError as error:
            # A run that is halting reports no agent's failure.
            self._site.progress(f"{self._desk.name}: {error}")
            self._take_so_far(ticket, relay.last)
            raise
        if not outcome or (was_away and not outcome.pulse.parcel):
            self._save_strays(ticket.call)
        result = None
        if outcome:
            relay.hear(outcome.pulse, is_held=True)
            result = self._take(ticket, outcome, is_wanted=is_wanted)
        os.unlink(self._ticket_path)
        self._line.spent.add(ticket.call.mailbox)
        return result

    def _take(self, ticket: _Ticket, outcome: Outcome, *, is_wanted: bool) -> Result:
        """Only the parcel that Temporal names. It hears nothing more from a worker that it lost."""
        desk = self._desk
        if outcome.pulse.parcel:
            parcel = self._line.post.fetch(ticket.call.mailbox, outcome.pulse.parcel)
            if not desk.adopt(parcel, ticket.mark):
                saved = keep_commit(self._site.git, desk.name, parcel.id)
                place = self._assignment.directory if desk.record else self._assignment.manifest
                problem = f"{place} changed while a worker had it, and is left as it is."
                self._site.progress(f"The worker's version of {desk.name} is saved as {saved}.")
                return Result(Ending.FAILED, problem, f"The worker's version is {quote(saved)}.")
            if outcome.report and is_wanted:
                try:
                    desk.file(outcome.report)
                except SeawallError as error:
                    return Result(Ending.FAILED, f"Its report is refused: {error}")
        return outcome.result

    def _take_so_far(self, ticket: _Ticket, pulse: Pulse) -> None:
        """So that a local run could go on from it. The ticket stays, for the rest."""
        if pulse.parcel:
            with suppress(GitError):  # it is still on the remote
                call = ticket.call
                parcel = self._line.post.fetch_in_haste(call.mailbox, pulse.parcel, call.patience)
                if self._desk.adopt(parcel, ticket.mark):
                    self._keep(replace(ticket, mark=self._desk.look()[1]))

    def _save_strays(self, call: Call) -> None:
        """What workers pushed and Temporal no longer names. Any could be late, so none is taken."""
        post, name = self._line.post, self._desk.name
        for stray in post.parcels_in(call.mailbox):
            if stray != call.parcel:
                saved = keep_commit(self._site.git, name, post.fetch(call.mailbox, stray).id)
                self._site.progress(f"Temporal lost track of work that is now saved as {saved}.")


class _Relay:
    """Tells a watch here what a worker's heartbeats say."""

    def __init__(self, watch: Watch, *, is_wanted: bool) -> None:
        self._watch = watch
        self._is_wanted = is_wanted
        self.last = Pulse()

    def hear(self, pulse: Pulse, *, is_held: bool) -> None:
        watch, last, self.last = self._watch, self.last, pulse
        if pulse.attempt != last.attempt:
            last = Pulse()
        watch.has_worked(pulse.seconds if is_held else None)
        if pulse.worker and not last.worker:
            watch.did(f"On {pulse.worker}" + ", as its last worker was lost" * (pulse.attempt > 1))
        if unheard := pulse.action_count - last.action_count:
            for action in pulse.actions[-unheard:]:
                watch.did(action)
        watch.has_cost(pulse.cost_usd, is_estimate=pulse.is_cost_estimated)

    def should_stop(self) -> bool:
        return not self._is_wanted or self._watch.should_stop()
