"""The waves under way, by the records that `prepare-wave` made. No file in a repository counts."""

from collections.abc import Iterator
from typing import Any

from seawall.api.context import Context
from seawall.core.agents import Agent, Role
from seawall.waves.record import Records, Seat, WaveRecord

ERRANDS = 0
"""The wave of agents that the plan does not list, such as the scaffold agent."""


def waves_under_way(ctx: Context[Any]) -> list[WaveRecord]:
    repository = ctx.project.repository
    records = Records(ctx.dirs, repository).in_repository() if repository else ()
    return [record for record in records if record.seats]


def seats(ctx: Context[Any]) -> Iterator[tuple[WaveRecord, Seat]]:
    return ((record, seat) for record in waves_under_way(ctx) for seat in record.seats)


def seat_of(agent: Agent, ctx: Context[Any]) -> tuple[WaveRecord, Seat] | None:
    wanted = (agent.manifest, agent.wave, agent.id)
    return next(((r, s) for r, s in seats(ctx) if (r.manifest, r.wave, s.agent) == wanted), None)


def seated(role: Role, record: WaveRecord, seat: Seat, ctx: Context[Any]) -> Agent:
    record = record.within(seat.repo)
    return Agent(
        role,
        record.manifest,
        record.wave,
        seat.agent,
        root=seat.worktree or seat.repo or ctx.project.main_root,
        branch=seat.branch,
        target=record.target,
        base=record.base,
        files=seat.files,
        repositories=record.roots,
    )
