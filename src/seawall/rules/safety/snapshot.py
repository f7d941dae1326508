import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from seawall.api import (
    Audience,
    Context,
    Finding,
    Mode,
    Rule,
    Situation,
    Tool,
    advice,
    described,
    question,
)
from seawall.api.hazards import places_at_risk
from seawall.api.secrets import matches_any
from seawall.core.errors import SeawallError
from seawall.core.events import PreToolUse, UserPromptSubmit
from seawall.core.text import some_of
from seawall.git.repository import Repository, find_repository
from seawall.shell.commands import UNKNOWN
from seawall.store.redaction import redact
from seawall.system.paths import covers, is_within, real_entry

if TYPE_CHECKING:
    from seawall.git.snapshots.survey import Limits

Ctx = Context[PreToolUse | UserPromptSubmit]

_SECONDS = 10  # for each Git command; the host gives a prompt's hook 30


class Snapshot(Rule):
    """Saves the work in progress, so that `seawall restore` can bring it back.

    Tracked and untracked files, but not ignored ones, go to `refs/seawall/snapshots/` at each
    prompt and before a command that may delete or overwrite files: scripts, inline code,
    formatters and codemods among them. The index, the stash and the branches are not touched,
    and nothing is saved if nothing has changed. Files that are left out are named in the journal
    and by `seawall restore`. With `advise` the user is told of them too, and with `ask` a command
    that would harm one, or that has no snapshot, waits for the user.

    Why: no guard can foresee every way to lose a file, and much of an agent's work is in no commit.

    Example: `rm -rf src` runs, after a snapshot.

    Instead: `seawall restore --last` shows what was lost, and brings it back.
    """

    id = "snapshot"
    events = (PreToolUse, UserPromptSubmit)
    mode = Mode.OBSERVE
    order = 90
    needs_past_files = True

    max_file_mb: Annotated[float, described("A larger file is left out.", gt=0, le=2000)] = 10
    max_total_mb: Annotated[
        float, described("The most uncommitted content that one holds.", gt=0, le=2000)
    ] = 100
    keep: Annotated[int, described("How many are kept for each worktree.", ge=2)] = 200
    days: Annotated[
        float, described("How long one is kept after the next was taken.", gt=0, le=36_500)
    ] = 7
    exclude: Annotated[
        tuple[str, ...], described("Patterns for files that are never copied, such as `*.pem`.")
    ] = ()

    def lacks(self, here: Situation) -> str:
        return "" if here.project.repository else "a Git repository"

    def check(self, ctx: Ctx) -> Iterator[Finding]:
        if not ctx.event_id or ctx.project.repository is None:
            return
        if isinstance(ctx.event, UserPromptSubmit):
            yield from self._save(ctx.project.repository, "prompt", ctx.event.prompt, [], ctx)
        elif ctx.tool.kind in (Tool.SHELL, Tool.MCP) and (places := [*places_at_risk(ctx)]):
            text = ctx.tool.command or f"{ctx.tool.name} {ctx.tool.subject}"
            for repository, at_risk in _by_checkout(places, ctx.project.repository).items():
                yield from self._save(repository, "command", text, at_risk, ctx)

    def limits(self, root: str, home: str) -> "Limits":
        from seawall.git.snapshots.survey import Limits

        return Limits(
            self.max_file_mb,
            self.max_total_mb,
            self.keep,
            self.days,
            untracked=not is_within(home, root),  # a repository of dotfiles is not all work
            excludes=lambda path: bool(self.exclude) and matches_any(f"/{path}", self.exclude),
        )

    def _save(
        self, repository: Repository, before: str, text: str, at_risk: list[str], ctx: Ctx
    ) -> Iterator[Finding]:
        from seawall.git.snapshots.saving import Photographer

        root = repository.root
        photographer = Photographer(repository, ctx.env, self.limits(root, ctx.home), _SECONDS)
        try:
            left_out = photographer.take(before, redact(text, 300)).facts.left_out
        except (SeawallError, OSError) as error:
            message = f"No snapshot of {root} could be taken: {error}"
            yield question(message) if at_risk else advice(message, audience=Audience.USER)
            return
        names = {path: f"{path} ({why})" for path, why in left_out.items()}
        aimed = [place for place in at_risk if not is_within(root, place)]
        if lost := [n for p, n in names.items() if any(covers(a, f"{root}/{p}") for a in aimed)]:
            yield question(f"No snapshot holds {some_of(lost)}, which this command may harm.")
        elif unasked := [name for path, name in names.items() if left_out[path] != "excluded"]:
            yield advice(f"Snapshots leave out {some_of(unasked, 10)}.", audience=Audience.USER)


def _by_checkout(places: list[str], own: Repository) -> dict[Repository, list[str]]:
    """The project's checkouts that hold these places: its worktrees, and repositories in it."""
    found: dict[Repository, list[str]] = {}
    for place in dict.fromkeys(places):
        path = own.root if place.startswith(UNKNOWN) else real_entry(place)
        if covers(path, own.root):
            found.setdefault(own, []).append(path)
        elif (
            other := find_repository(os.path.dirname(path) if os.path.islink(path) else path)
        ) and (other.common_dir == own.common_dir or is_within(other.root, own.root)):
            found.setdefault(other, []).append(path)
    return found
