import re
from collections.abc import Iterator

from seawall.api import Context, Finding, Mode, Rule, Tool, objection
from seawall.api.sql import destructive_statement, sql_given_to, sql_sent_by
from seawall.core.events import PreToolUse
from seawall.core.text import quote
from seawall.shell.commands import Command

_INSTEAD = (
    "Write it as a migration for the user to review, or keep the data under another name: "
    '`psql -c "ALTER TABLE users RENAME TO users_old"`.'
)


class DestructiveSql(Rule):
    """Stops DROP and TRUNCATE on their way to a database.

    It reads the SQL that reaches a client (`psql`, `mysql`, `sqlite3` and others) by option,
    pipe or heredoc, also through `ssh`, `docker exec` and `kubectl exec`, and the SQL given to
    an MCP tool. Dropping a column and `dropdb` count. Comments, strings and SQL that is only
    written to a file pass. Shell scripts on disk are read, but SQL files are not.

    Why: a database has no undo, and the agent may not know which one it is connected to.

    Example: `echo "DROP TABLE users;" | psql shop`

    Instead: `psql shop -c "ALTER TABLE users RENAME TO users_old"`, or a migration for review.
    """

    id = "destructive-sql"
    events = (PreToolUse,)
    tools = (Tool.SHELL, Tool.MCP)
    mode = Mode.ENFORCE
    order = 10

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        commands = (*ctx.commands, *ctx.script_commands)
        losses = [loss for command in commands for loss in _losses(command)]
        if ctx.tool.kind is Tool.MCP:
            losses += map(destructive_statement, sql_given_to(ctx.tool))
            if re.match(
                r"(drop|truncate)[_-]?(table|database|collection)", ctx.tool.action.lower()
            ):
                losses.append(ctx.tool.name)
        for loss in filter(None, losses):
            yield objection(f"{quote(loss)} would destroy part of a database, for good.", _INSTEAD)


def _losses(command: Command) -> Iterator[str]:
    is_admin = command.program in ("mysqladmin", "mariadb-admin")
    drops = command.program == "dropdb" or (is_admin and "drop" in command.args)
    if drops and not {"--help", "--version"}.intersection(command.args):
        yield command.source
    for sql in sql_sent_by(command):
        yield destructive_statement(sql, command.program)
