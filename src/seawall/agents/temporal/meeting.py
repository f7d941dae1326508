"""Where a run and its workers find each other: a Git remote and a task queue."""

from importlib.util import find_spec

from msgspec import Struct

from seawall.core.errors import SeawallError
from seawall.git.post import require_remote
from seawall.waves.site import Site

DEFAULT_REMOTE = "origin"


class Meeting(Struct, frozen=True):
    remote: str
    queue: str


def require_temporal() -> None:
    if find_spec("temporalio") is None:
        from seawall.system.extras import command_to_add

        raise SeawallError(f"This needs the `temporal` extra: {command_to_add('temporal')}")


def meeting_for(site: Site, remote: str | None, queue: str | None) -> Meeting:
    require_remote(site.git, remote := remote or DEFAULT_REMOTE)
    return Meeting(remote, queue or _queue_of(site))


def _queue_of(site: Site) -> str:
    """By the first commit, which every full clone has, whatever it calls its remote."""
    if site.git.run("rev-parse", "--is-shallow-repository") == "true":
        raise SeawallError(
            f"{site.root} is a shallow clone, so its project cannot be told. Run `git fetch "
            "--unshallow`, or give the run and its workers the same --task-queue."
        )
    roots = ("rev-list", "--first-parent", "--max-parents=0", "--ignore-missing", "HEAD", "--")
    if not (first := site.git.run(*roots)):
        raise SeawallError(f"{site.root} has no commit. Check out a branch of the project.")
    return f"seawall-{first[:12]}"
