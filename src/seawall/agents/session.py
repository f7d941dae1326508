"""What every step of one `plan` or `run` shares."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from seawall.agents.audience import Audience
from seawall.agents.halting import Halt, clock_stopped
from seawall.agents.ledger import load_ledger, save_ledger
from seawall.agents.runners.choice import Choice, runner_for
from seawall.agents.supervisor import Failure, Job, Supervisor
from seawall.store.redaction import redact
from seawall.waves.gates import gates_of
from seawall.waves.plan.errors import PlanError
from seawall.waves.plan.model import Manifest
from seawall.waves.plan.reader import Plan, load
from seawall.waves.site import Site


class Options(Choice, frozen=True):
    yes: bool = False
    jobs: int | None = None
    budget: float | None = None
    retry: Sequence[str] = ()
    note: str = ""


class Session:
    def __init__(
        self, site: Site, path: str, slug: str, options: Options, audience: Audience
    ) -> None:
        self.site = site
        self.path = path
        self.slug = slug
        self.options = options
        self.audience = audience
        self.runner = runner_for(site, options)
        caps = site.settings.waves
        caps = replace(caps, jobs=options.jobs or caps.jobs, budget=options.budget or caps.budget)
        self.supervisor = Supervisor(self.runner, caps, audience)
        self.ledger = load_ledger(site, slug)
        self.can_plan = self.runner.knows_protocol
        self.approved: object = None
        self.commands: tuple[str, ...] = ()  # as approved, whatever the manifest says by now
        self.landed: list[int] = []
        self.remarks: list[str] = []  # for the closing report

    @property
    def plan(self) -> Plan:
        """Agents and people edit it, so it is read each time."""
        return load(self.path)

    def commands_of(self, manifest: Manifest) -> tuple[str, ...]:
        gates = gates_of(manifest, self.site.settings.commands)
        commands = (*(gate.command for gate in gates), manifest.lint_command, manifest.test_command)
        return tuple(dict.fromkeys(filter(None, map(str.strip, commands))))

    def remember(self) -> None:
        save_ledger(self.site, self.slug, self.ledger)

    def require_consent(self, question: str) -> None:
        with clock_stopped():
            if not (self.options.yes or self.audience.ask(question)):
                raise Halt("Not approved. --yes approves without asking.")

    def require(self, job: Job, manifest: Manifest) -> None:
        if failures := self.supervisor.run([job], manifest):
            raise error_for(failures)


def error_for(failures: Mapping[str, Failure], otherwise: str = "") -> PlanError:
    problems = (f"{name} failed ({f.type}). {f.problem}" for name, f in failures.items())
    remedies = dict.fromkeys([*(failure.remedy for failure in failures.values()), otherwise])
    return PlanError("\n".join(problems), "\n".join(filter(None, remedies)))


def explained(error: BaseException) -> str:
    """With the output of any gate that failed."""
    return redact("\n".join([str(error), *getattr(error, "__notes__", ())]).strip(), 12_000)
