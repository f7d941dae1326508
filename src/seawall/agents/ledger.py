"""What a run remembers for the next, and the lock that keeps two runs of a plan apart.

Git and the manifest say what is finished. Losing a ledger costs some repeated work at most.
"""

from contextlib import AbstractContextManager

import msgspec
from msgspec import Struct

from seawall.system.files import read_bytes, write_atomically
from seawall.system.locks import locked_or_refused
from seawall.system.versions import decode_versioned
from seawall.waves.names import checked_slug
from seawall.waves.plan.errors import PlanError
from seawall.waves.site import Site

LEDGER_VERSION = 1


class Basis(Struct, frozen=True):
    """Hashes of what the agents of a wave were given."""

    base: str = ""  # the wave's first commit
    contracts: dict[str, str] = {}
    scaffolds: dict[str, str] = {}
    tasks: dict[str, str] = {}


class Ledger(Struct):
    version: int = LEDGER_VERSION
    feature: str = ""  # a hash of the sentence
    basis: Basis = Basis()
    notes: dict[str, str] = {}  # for an agent's next attempt
    integrated: list[str] = []  # landings whose loose ends have been dealt with


def load_ledger(site: Site, slug: str) -> Ledger:
    path = _path(site, slug)
    return decode_versioned(read_bytes(path), Ledger, LEDGER_VERSION, path) or Ledger()


def save_ledger(site: Site, slug: str, ledger: Ledger) -> None:
    write_atomically(_path(site, slug), msgspec.json.encode(ledger), private=True)


def running_alone(site: Site, slug: str, kind: str = "run") -> AbstractContextManager[None]:
    """The lock is in the repository, so it holds whatever each run's state directory is."""
    refusal = PlanError(
        f"Another Seawall is running {slug}.",
        f"Let it finish, or end it. `seawall status {slug}` shows how far it is.",
    )
    path = f"{site.repository.common_dir}/seawall/{kind}-{checked_slug(slug)}.lock"
    return locked_or_refused(path, refusal)


def _path(site: Site, slug: str) -> str:
    return f"{site.records.directory(slug)}/run.json"
