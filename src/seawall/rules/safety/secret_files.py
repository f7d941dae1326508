from collections.abc import Iterator
from typing import Annotated

from seawall.api import Context, Finding, Mode, Preset, Rule, Tool, described, objection
from seawall.api.secrets import is_secret_file, matches_any, secrets_in
from seawall.core.events import PreToolUse
from seawall.core.text import printable
from seawall.shell.commands import normalised

_INSTEAD = (
    "To see which names it sets: `cut -d= -f1 .env`. "
    "To use the values without showing them: `source .env && make test`."
)


class SecretFiles(Rule):
    """Asks before the content of a secret file reaches the model.

    Secret files are `.env` and its variants, private keys and the credential files of common
    tools. It follows the content through pipes and substitutions, so it speaks only if the
    values would be shown. Templates such as `.env.example`, public keys, `cp`, `source`,
    `--env-file`, `test -f`, `grep -q` and listing the names all pass. A search of a whole
    directory is not followed into the files.

    Why: what the model reads goes to its provider and stays in the transcript.

    Example: `cat .env`

    Instead: `cut -d= -f1 .env` for the names, or `source .env && make test` to use the values.
    """

    id = "secret-files"
    events = (PreToolUse,)
    tools = (Tool.SHELL, Tool.READ, Tool.SEARCH, Tool.MCP)
    mode = Mode.ASK
    presets = {Preset.STRICT: {"mode": Mode.ENFORCE}}
    order = 20

    files: Annotated[tuple[str, ...], described("Patterns for more secret files.")] = ()
    public: Annotated[tuple[str, ...], described("Patterns for files that hold no secret.")] = ()

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        paths = [path for path in ctx.tool.reads if is_secret_file(path, ctx.home, self.files)]
        shown = secrets_in(ctx.shell.output, ctx.home, self.files)
        paths += (secret.name for secret in shown if secret.is_file)
        if shown and not all(secret.is_file for secret in shown):  # a file may set variables
            sourced = (
                c.path(c.args[0]) for c in ctx.commands if c.program in ("source", ".") and c.args
            )
            paths += (path for path in sourced if is_secret_file(path, ctx.home, self.files))
        for path in map(normalised, paths):
            if not matches_any(path, self.public):
                message = f"This would show the secrets in {printable(path)} to the model."
                yield objection(message, _INSTEAD)
