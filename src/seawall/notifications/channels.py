"""One try at getting a notice to one target. An error never quotes the target."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import msgspec

from seawall.core.errors import SeawallError
from seawall.notifications.outbox import Notice
from seawall.notifications.targets import Targets, Topic
from seawall.store.redaction import redact
from seawall.system import process
from seawall.system.files import short_hash

Channel = Callable[[Notice], None]

_COMMAND_SECONDS = 30
_GOOD_NEWS = (Topic.WAVE_LANDED, Topic.VERIFIED)
_PUBLIC_FIELDS = ("id", "topic", "title", "body", "project", "time")


class DeliveryError(SeawallError):
    """Another try may succeed."""


def channels_of(targets: Targets, env: Mapping[str, str]) -> dict[str, Channel]:
    """By the digest of each target."""
    channels: dict[str, Channel] = {
        short_hash(url): partial(_through_apprise, url, f"Address {position}", env)
        for position, url in enumerate(targets.urls, 1)
    }
    if targets.command:
        channels[short_hash(targets.command)] = partial(_through_command, targets.command, env)
    return channels


def _through_apprise(url: str, name: str, env: Mapping[str, str], notice: Notice) -> None:
    try:
        from apprise import Apprise, NotifyFormat, NotifyType
    except ImportError as error:
        from seawall.system.extras import command_to_add

        raise SeawallError(f"`urls` needs Apprise: {command_to_add('notify')}") from error

    def value_of(variable: re.Match[str]) -> str:
        if not env.get(variable[1]):
            raise SeawallError(f"{name} of `urls` needs the variable {variable[1]}.")
        return env[variable[1]]

    service = Apprise()
    if not service.add(re.sub(r"\$\{(\w+)\}", value_of, url)):
        raise SeawallError(f"{name} of `urls` is not one that Apprise knows.")
    tone = NotifyType.SUCCESS if notice.topic in _GOOD_NEWS else NotifyType.WARNING
    title, body = map(_without_mentions, (notice.title, notice.body))
    if not service.notify(body, title, notify_type=tone, body_format=NotifyFormat.TEXT):
        raise DeliveryError(f"{name} of `urls` could not be reached, or refused the notice.")


def _without_mentions(text: str) -> str:
    """An agent's words must not call a whole channel: `<!here>` in Slack, `@here` in others."""
    return re.sub(r"(<(?=[!@#])|@(?=here|channel|everyone|all\b))", "\\1\u200b", text)


def _through_command(command: str, env: Mapping[str, str], notice: Notice) -> None:
    fields: dict[str, str] = {name: getattr(notice, name) for name in _PUBLIC_FIELDS}
    variables = {f"SEAWALL_{name.upper()}": fields[name] for name in ("topic", "title", "body")}
    try:
        done = process.run(
            ["/bin/sh", "-c", command],
            cwd=notice.project,
            env={**env, **variables},
            seconds=_COMMAND_SECONDS,
            stdin=msgspec.json.encode(fields) + b"\n",
        )
    except (OSError, ValueError) as error:
        raise SeawallError(f"`command` could not be started: {error}.") from error
    if done.status is None:
        raise DeliveryError(f"`command` took more than {_COMMAND_SECONDS} seconds.")
    if done.status:
        said = redact(done.stderr.decode(errors="replace").strip(), 200)
        raise DeliveryError(f"`command` exited {done.status}. {said}".strip())
