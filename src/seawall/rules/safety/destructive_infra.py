from collections.abc import Iterator
from typing import Annotated

from seawall.api import Context, Finding, Mode, Rule, Tool, described, objection
from seawall.core.events import PreToolUse
from seawall.core.text import quote
from seawall.rules.safety._infra import loss_by_tool, loss_from


class DestructiveInfra(Rule):
    """Asks before a loss that Git cannot undo.

    It knows these, and follows shell scripts and those in package.json to them:

    - `terraform destroy` and its kin, and deleting Kubernetes namespaces, volumes and secrets.
    - Whatever `aws`, `gcloud` or `az` would delete, destroy, purge or terminate, in any service.
    - Deleting a search index, topic, queue, schema, secret, registry, backup or repository, by
      the service's own program, by `curl` or `gh api`, or by an MCP tool.
    - Recursive deletes in cloud storage, and a sync that deletes there, such as `rclone sync`.
    - Removing Docker volumes, database resets, forced schema pushes and `FLUSHALL`.
    - Publishing a package, as by `npm publish` or `mvn deploy`.

    Dry runs pass. So do deleting one record, object or message, `aws` with an endpoint on this
    machine, and resets under `RAILS_ENV=test` or `MIX_ENV=test`. In your own API on this machine,
    only a `DELETE` of a whole collection, such as `/api/users`, asks.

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
    tools = (Tool.SHELL, Tool.MCP)
    mode = Mode.ASK
    order = 10

    commands: Annotated[tuple[str, ...], described("More commands to ask about.")] = ()
    allowed: Annotated[
        tuple[str, ...], described("Commands that pass, such as `docker compose down`.")
    ] = ()

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        if ctx.tool.kind is Tool.MCP and (loss := loss_by_tool(ctx.tool)):
            yield objection(f"{quote(ctx.tool.name)} would {loss.effect}.", loss.instead)
        for command in (*ctx.commands, *ctx.script_commands):
            if loss := loss_from(command, self.commands, self.allowed):
                yield objection(f"{quote(command.source)} would {loss.effect}.", loss.instead)
