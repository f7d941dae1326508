from collections.abc import Iterator
from typing import Annotated

from seawall.api import Context, Finding, Mode, Rule, Tool, described, objection
from seawall.api.infrastructure import loss_from
from seawall.api.package_scripts import scripted_commands
from seawall.core.events import PreToolUse
from seawall.core.text import quote


class DestructiveInfra(Rule):
    """Asks before a loss that Git cannot undo.

    It knows `terraform destroy` and its kin, deleting Kubernetes namespaces and volumes,
    recursive deletes in cloud storage, removing Docker volumes, database resets, `FLUSHALL`,
    `gh repo delete`, and publishing a package. Shell scripts and those in package.json are
    followed; Makefiles are not. Dry runs pass, as do resets under `RAILS_ENV=test` or
    `MIX_ENV=test`.

    In the options, write a program and then the operands and options that it must have, such as
    `acmectl tenant delete|purge --force`. `a|b` is either, `*` is any text, `...` is any
    operands, and `!--flag` is an option that it must not have.

    Why: no snapshot covers a cluster, a bucket or a registry, and the agent may not know which
    one it is logged in to.

    Example: `terraform destroy -auto-approve`

    Instead: `terraform plan -destroy`, and show the user what would go.
    """

    id = "destructive-infra"
    events = (PreToolUse,)
    tools = (Tool.SHELL,)
    mode = Mode.ASK
    order = 10

    commands: Annotated[tuple[str, ...], described("More commands to ask about.")] = ()
    allowed: Annotated[
        tuple[str, ...], described("Commands that pass, such as `docker compose down`.")
    ] = ()

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        scripted = ctx.once(scripted_commands)
        for command in (*ctx.commands, *ctx.script_commands, *scripted):
            if loss := loss_from(command, self.commands, self.allowed):
                where = ", in a script of package.json," if command in scripted else ""
                yield objection(
                    f"{quote(command.source)}{where} would {loss.effect}.", loss.instead
                )
