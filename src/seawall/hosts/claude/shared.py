"""The hook entries that a team commits. They name no path of any machine.

They are shell, because they must speak where Seawall is not installed. A changed text makes every
team's entries stale, so change them only for a good reason.
"""

from seawall.hosts.host import HOOK_MARK, SHARED_FLAG, HookCommand

_INSTALL = (
    "Run pipx install git+URL, with the URL of the Seawall repository, or pipx install . in a "
    "clone of it. Then check with: seawall doctor"
)
_RUN = f'PATH="$PATH:$HOME/.local/bin"; seawall hook {SHARED_FLAG} 2>/dev/null && exit; '
# A person's own entries have a full path, so they need no `seawall` on PATH.
_UNLESS_PERSONAL = (
    'cd "${CLAUDE_PROJECT_DIR:-.}"; grep -qsF "$0" .claude/settings.local.json '
    '"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" && exit; '
)
_IF_REQUIRED = (
    "sed '/^[[:space:]]*\\[/,$d' \"$(git rev-parse --show-toplevel || pwd)/seawall.toml\" "
    "| tr -d ' \\t\\42\\47' | grep -q '^[^#a-z]*required=true'"
)
_REFUSAL = (
    '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",'
    '"permissionDecisionReason":"This project requires Seawall, which is not installed. '
    f'Stop and tell the user: {_INSTALL}"}}}}'
)
_NOTICE = f'{{"systemMessage":"This project uses Seawall, which is not installed. {_INSTALL}"}}'

_DRAIN = "cat >/dev/null"
_SCRIPTS = {
    "other": f"{_RUN}{_DRAIN}",
    "tool": (
        f"{_RUN}exec 2>/dev/null; {_DRAIN}; {_UNLESS_PERSONAL}"
        f"if {_IF_REQUIRED}; then echo '{_REFUSAL}'; fi"
    ),
    "start": (
        f"{_RUN}exec 2>/dev/null; case $(cat) in *'\"compact\"'*) exit;; esac; "
        f"{_UNLESS_PERSONAL}echo '{_NOTICE}'"
    ),
}


def shared_command() -> HookCommand:
    argv = {when: ["sh", "-c", script, HOOK_MARK] for when, script in _SCRIPTS.items()}
    return HookCommand(argv["other"], argv["start"], before_tools=argv["tool"])
