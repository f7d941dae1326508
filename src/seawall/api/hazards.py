"""Where a call may delete or overwrite files. It leans to yes: the price is only a snapshot."""

import os
from collections.abc import Iterator
from typing import Any

from seawall.api.context import Context
from seawall.api.package_scripts import scripted_commands
from seawall.core.text import set_of
from seawall.shell.access import Access, Use, accesses_of
from seawall.shell.commands import UNKNOWN, Command, Place
from seawall.shell.git import GitCall, read_git
from seawall.shell.wrappers import SHELLS
from seawall.system.paths import is_pattern

_GIT = set_of(
    "am apply checkout checkout-index cherry-pick clean filter-branch filter-repo merge pull "
    "read-tree rebase reset restore revert sparse-checkout stash submodule switch worktree"
)
_GIT_LOOKS = set_of("list show status")
_INTERPRETERS = set_of(
    "python pypy node nodejs deno bun tsx ts-node ruby perl php lua rscript java julia elixir pwsh"
)
_COMPILERS = set_of("go cargo dotnet swift dart")  # whose `run` is a script like any other
_REWRITERS = set_of(
    "patch unzip gunzip gzip bzip xz tar z rename prename sd fastmod jscodeshift comby "
    "ast-grep sg black isort autoflake autopep yapf pyupgrade rustfmt pre-commit cookiecutter "
    "copier dos2unix unix2dos scp eval"
)
_TASK_RUNNERS = set_of(
    "make just task npm pnpm yarn bun cargo go ruff biome dotnet mix rake gradle mvn nx tox nox "
    "terraform swift dart flutter"
)
_TASKS = ("clean", "fix", "format", "fmt", "gen", "codemod", "reset", "prune", "purge", "spotless")
_FLAGS = set_of(
    "--fix --write --in-place --inplace --apply --overwrite --autocorrect --update-all "
    "--updateSnapshot --snapshot-update --unsafe-fixes"
)
_SHORT_FLAGS = {
    **dict.fromkeys(set_of("prettier gofmt goimports gofumpt shfmt"), "-w"),
    **dict.fromkeys(set_of("jest vitest"), "-u"),
    "clang-format": "-i",
}
_ONLY_LOOKS = set_of("--check --help --version --dry-run")
_TEST_RUNNERS = set_of("pytest unittest mypy ruff pip")
_SCRIPT_ENDINGS = (".sh", ".py", ".js", ".mjs", ".ts", ".rb", ".pl")


def places_at_risk(ctx: Context[Any]) -> Iterator[str]:
    """The paths that the call names and may harm, and the directories of its opaque commands."""
    if ctx.shell.error or ctx.shell.limit:
        yield ctx.event.cwd
    scripted = ctx.once(scripted_commands)
    for access in (*ctx.accesses, *(each for command in scripted for each in accesses_of(command))):
        if access.use is not Use.READ and _harms(access):
            yield access.path
    for call in (*ctx.git_calls, *filter(None, map(read_git, scripted))):
        if _rewrites_checkout(call):
            yield call.directory
            if call.subcommand == "worktree":
                yield from (os.path.join(call.directory, w) for w in call.arguments.operands[1:])
    for command in (*ctx.commands, *scripted):
        if command.words and command.place is not Place.HOST and _may_rewrite(command):
            yield command.cwd


def _harms(access: Access) -> bool:
    command, path = access.command, access.path
    if path.startswith("/dev/") or (command and command.program in ("mkdir", "touch")):
        return False
    if command and command.place is Place.HOST:
        return False
    return UNKNOWN in path or is_pattern(path) or os.path.lexists(path)


def _rewrites_checkout(call: GitCall) -> bool:
    if call.subcommand not in _GIT or call.is_dry_run or call.command.place is Place.HOST:
        return False
    if call.subcommand in ("checkout", "switch") and call.words[:1] in (("-b",), ("-c",)):
        return len(call.words) > 2
    return (
        call.action == "remove" if call.subcommand == "worktree" else call.action not in _GIT_LOOKS
    )


def _may_rewrite(command: Command) -> bool:
    program, args = command.program, command.args
    if not _ONLY_LOOKS.isdisjoint(args):
        return False
    if not _FLAGS.isdisjoint(args) or _SHORT_FLAGS.get(program) in args or UNKNOWN in program:
        return True
    if program in _TASK_RUNNERS:
        tasks = [word.lower() for word in args if not word.startswith("-")][:2]
        if any(part in task for task in tasks for part in _TASKS):
            return True
    if "codemod" in program or (program in _COMPILERS and args[:1] == ("run",)):
        return True
    if program in ("source", "."):  # an environment is not a script
        return any(word.endswith(".sh") for word in args[:1])
    if program == "gh":
        return args[:2] in (("pr", "checkout"), ("repo", "sync"))
    family = program.strip("0123456789.")
    if family in _INTERPRETERS:
        return not (args[:1] == ("test",) or (args[:1] == ("-m",) and _TEST_RUNNERS & {*args[1:2]}))
    if program in SHELLS:  # what -c runs is read as commands of its own
        return not any(word.startswith("-") and word.endswith("c") for word in args)
    is_local = "/" in command.words[0] and not command.words[0].startswith("/")
    is_script = program.endswith(_SCRIPT_ENDINGS) or (is_local and not _is_installed(command))
    return is_script or family in _REWRITERS or program in _REWRITERS


def _is_installed(command: Command) -> bool:
    return any(place in command.words[0] for place in ("venv/bin/", "node_modules/.bin/"))
