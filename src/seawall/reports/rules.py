"""The rules as they stand in a project, for `seawall rules` and the reference page."""

from collections.abc import Iterator
from typing import Any

import msgspec

from seawall.config.policy import Policy, RulePolicy
from seawall.config.schema import keys_of
from seawall.core.spec import RuleSpec

_PACKS = (
    *("safety", "git", "quality", "conduct", "context", "memory", "data", "review", "record"),
    "waves",
)


def in_manual_order(policy: Policy) -> list[RulePolicy]:
    return sorted(policy.rules.values(), key=lambda r: (_PACKS.index(r.spec.pack), r.spec.id))


def rule_summary(rule: RulePolicy) -> dict[str, Any]:
    spec = rule.spec
    return {"id": spec.id, "pack": spec.pack, "mode": rule.mode, "summary": spec.summary}


def rule_page(rule: RulePolicy) -> dict[str, Any]:
    spec = rule.spec
    values = {"mode": rule.mode, **msgspec.to_builtins(rule.options)}
    descriptions = {name: key["description"] for name, key in keys_of(spec.options).items()}
    settings = {
        name: {
            "value": value,
            "set_by": rule.origins.get(name, "default"),
            "description": descriptions.get(name, "The most that the rule may do."),
        }
        for name, value in values.items()
    }
    return {**rule_summary(rule), "manual": spec.manual, **triggers(spec), "settings": settings}


def triggers(spec: RuleSpec) -> dict[str, list[str]]:
    events = ["all" if event.__name__ == "Event" else event.__name__ for event in spec.events]
    return {"events": events, "tools": [tool.value for tool in spec.tools] or ["all"]}


def page_lines(page: dict[str, Any]) -> Iterator[str]:
    yield f"{page['id']} ({page['pack']})"
    yield ""
    yield from page["manual"].splitlines()
    yield ""
    yield f"Events: {', '.join(page['events'])}. Tools: {', '.join(page['tools'])}."
    yield ""
    yield f"[rules.{page['id']}]"
    for name, setting in page["settings"].items():
        yield f"# {setting['description']}"
        yield f"{name} = {as_toml(setting['value'])}  # set by: {setting['set_by']}"


def as_toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{as_toml(key)} = {as_toml(item)}" for key, item in value.items())
        return f"{{{pairs}}}"
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
