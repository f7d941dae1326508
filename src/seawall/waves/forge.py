"""The remote that a branch belongs to, and its pull requests, through `gh`."""

from seawall.core.text import shorten
from seawall.git.history import HEADS, resolve
from seawall.store.redaction import redact
from seawall.system import process
from seawall.waves.plan.errors import PlanError
from seawall.waves.site import Site

_SECONDS = 120
_MAX_BODY = 60_000  # GitHub takes 65,536 characters


class Forge:
    """For pull requests into `base`. Nothing is ever pushed by force, or to the base."""

    def __init__(self, site: Site, base: str) -> None:
        self.base = base
        self._site = site
        remotes = site.git.run("remote").split()
        wanted = (site.git.lookup("config", f"branch.{base}.remote"), "origin", *remotes[:1])
        self.remote = next((name for name in wanted if name and name in remotes), "")
        if not self.remote:
            raise PlanError(
                "This repository has no remote to open a pull request on.",
                "Add one with `git remote add origin URL`, or leave out --pr.",
            )

    def fetch(self, branch: str) -> str:
        """The branch's tip on the remote, or nothing if it has no such branch."""
        git, tracking = self._site.git, f"refs/remotes/{self.remote}/{branch}"
        if not git.run("ls-remote", "--", self.remote, HEADS + branch):
            return ""
        git.run("fetch", "--quiet", "--no-tags", "--", self.remote, f"+{HEADS}{branch}:{tracking}")
        return resolve(git, tracking)

    def fetch_base(self) -> str:
        if tip := self.fetch(self.base):
            return tip
        raise PlanError(
            f"{self.remote} has no branch {self.base} to open a pull request against.",
            "Push that branch first, or choose another.",
        )

    def open_request(self, branch: str) -> str:
        """The address of the branch's open pull request, if any. It also proves `gh` usable."""
        query = ("--state=open", "--json=url", "--jq=.[0].url // empty")
        return self._gh("list", f"--head={branch}", f"--base={self.base}", *query)

    def publish(self, commit: str, branch: str, title: str, body: str) -> str:
        """Push the commit, and open a pull request or update the open one. Gives its address."""
        self._site.progress(f"Pushing {branch} to {self.remote}")
        push = ("push", "--quiet", "--no-follow-tags", f"--recurse-submodules={self._recursion()}")
        self._site.git.run(*push, "--", self.remote, f"{commit}:{HEADS}{branch}", hooks=True)
        body = redact(body, _MAX_BODY)
        if address := self.open_request(branch):
            self._gh("edit", address, "--body-file=-", stdin=body)
            return address
        title = f"--title={shorten(' '.join(title.split()), 200)}"
        places = (f"--head={branch}", f"--base={self.base}")
        return self._gh("create", *places, title, "--body-file=-", stdin=body).rpartition("\n")[2]

    def _recursion(self) -> str:
        """Git can check the submodules of a commit that is named by its id, but not push them."""
        wanted = self._site.git.lookup("config", "push.recurseSubmodules")
        return "check" if wanted in ("check", "on-demand", "only") else "no"

    def _gh(self, *arguments: str, stdin: str = "") -> str:
        site = self._site
        env = site.env | {"GH_PROMPT_DISABLED": "1", "NO_COLOR": "1"}
        try:
            argv = ["gh", "pr", *arguments]
            done = process.run(argv, cwd=site.root, env=env, seconds=_SECONDS, stdin=stdin.encode())
        except OSError as error:
            raise PlanError(
                f"--pr needs GitHub's `gh`, which cannot be run: {error.strerror}.",
                "Install it and run `gh auth login`.",
            ) from error
        if done.status != 0:
            reason = " ".join(done.stderr.decode(errors="replace").split()) or "it gave no answer"
            raise PlanError(
                f"`gh pr {arguments[0]}` failed: {redact(reason, 500)}",
                "Check `gh auth status`, then run this again.",
            )
        return done.stdout.decode(errors="replace").strip()
