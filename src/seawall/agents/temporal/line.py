"""What the attempts of one run share on their way to one repository's workers."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import Lock, Semaphore

from seawall.agents.temporal.meeting import Meeting
from seawall.agents.temporal.server import Server
from seawall.agents.temporal.spent import SpentMailboxes
from seawall.git.post import PARCELS, Post
from seawall.git.runner import GitError
from seawall.system.files import short_hash
from seawall.waves.site import Site

_FIRST_ROLL_CALL_SECONDS = 15
_PACKING_AT_ONCE = 4  # so that the first agents start while the others are packed
_MANY_MAILBOXES = 16  # each push and fetch reads all their commits: 64 double its cost


def _holding(site: Site) -> AbstractContextManager[None]:
    """By a new site, since each is for one thread."""
    return Site.at(site.root, site.env, site.progress).locked(read_only=True)


class Line:
    def __init__(self, site: Site, meeting: Meeting) -> None:
        patience = site.settings.waves.worker_timeout
        self.id = os.urandom(6).hex()
        self.meeting = meeting
        self.packing = Semaphore(_PACKING_AT_ONCE)
        self.post = Post(site.git, meeting.remote, lambda: _holding(site))
        self.server = Server(site.env, meeting.queue, patience)
        self.nobody_answers = (
            f"No worker answers on the task queue {meeting.queue}, at {self.server.address}. "
            f"Start `seawall worker` in a clone of {os.path.basename(site.root)}."
        )
        self.spent = SpentMailboxes(f"{site.records.home}/spent/{short_hash(meeting.remote)}")
        self._progress = site.progress
        self._users = 0
        self._counting = Lock()
        self.server.call_roll(min(patience, _FIRST_ROLL_CALL_SECONDS))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Spent mailboxes are cleared with one push, once they are many or all have left."""
        with self._counting:
            self._users += 1
        try:
            yield
        finally:
            with self._counting:
                self._users -= 1
                is_last = not self._users
            mailboxes = self.spent.take(at_least=0 if is_last else _MANY_MAILBOXES)
            if mailboxes or is_last:
                self._clear(mailboxes)

    def _clear(self, mailboxes: list[str]) -> None:
        try:
            self.post.empty(mailboxes)
        except GitError as error:  # no failure of the run: what stays there is never read
            self._progress(f"Refs under {PARCELS}/ are left on {self.meeting.remote}: {error}")
