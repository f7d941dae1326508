"""The rules as they stand in a project, for `seawall rules` and the reference page."""

from collections.abc import Iterator
from typing import Any

import msgspec

from seawall.config.policy import Policy, RulePolicy
from seawall.config.schema import keys_of
from seawall.core.spec import OWN_PACK, RuleSpec
from seawall.core.text import shorten

_PACKS = (
    *("safety", "git", "quality", "conduct", "context", "memory", "data", "review", "record"),
    *("waves", OWN_PACK),
)


def in_manual_order(policy: Policy) -> list[RulePolicy]:
    return sorted(policy.rules.values(), key=lambda r: (_PACKS.index(r.spec.pack), r.spec.id))


def rule_summary(rule: RulePolicy, lacks: str) -> dict[str, Any]:
    spec = rule.spec
    return {
        "id": spec.id,
        "pack": spec.pack,
        "mode": rule.mode,
        "summary": spec.summary,
        "lacks": lacks,
        "locked": rule.is_locked,
    }


def summary_row(summary: dict[str, Any]) -> list[str]:
    mode = f"{summary['mode']}, locked" if summary["locked"] else summary["mode"]
    inert = f" Inert without {summary['lacks']}." if summary["lacks"] else ""
    return [summary["id"], summary["pack"], mode, shorten(summary["summary"], 120) + inert]


def descriptions_of(spec: RuleSpec) -> dict[str, str]:
    """What the mode and each option mean, and the variables that set them."""
    texts = {"mode": "The most that the rule may do."}
    texts |= {name: key.get("description", "") for name, key in keys_of(spec.options).items()}
    for variable, option in spec.variables.items():
        texts[option] += f" Also set by `{variable}`."
    if spec.switch:
        texts["mode"] += f" `{spec.switch}=1` enforces it."
    return texts


def rule_page(rule: RulePolicy, lacks: str) -> dict[str, Any]:
    spec = rule.spec
    values = {"mode": rule.mode, **msgspec.to_builtins(rule.options, enc_hook=str)}
    descriptions = descriptions_of(spec)
    settings = {
        name: {
            "value": value,
            "set_by": rule.origins.get(name, "default"),
            "description": descriptions[name],
        }
        for name, value in values.items()
    }
    summary = rule_summary(rule, lacks)
    return {**summary, "manual": spec.manual, **triggers(spec), "settings": settings}


def triggers(spec: RuleSpec) -> dict[str, list[str]]:
    events = ["all" if event.__name__ == "Event" else event.__name__ for event in spec.events]
    return {"events": events, "tools": [tool.value for tool in spec.tools] or ["all"]}


def page_lines(page: dict[str, Any]) -> Iterator[str]:
    yield f"{page['id']} ({page['pack']})"
    yield ""
    yield from page["manual"].splitlines()
    yield ""
    yield f"Events: {', '.join(page['events'])}. Tools: {', '.join(page['tools'])}."
    if page["lacks"]:
        yield f"Inert here without {page['lacks']}."
    if page["locked"]:
        yield "Locked by the project: personal settings cannot loosen it."
    yield ""
    yield f"[rules.{page['id']}]"
    for name, setting in page["settings"].items():
        yield f"# {setting['description']}"
        yield f"{name} = {as_toml(setting['value'])}  # set by: {setting['set_by']}"


def as_toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{as_toml(key)} = {as_toml(item)}" for key, item in value.items())
        return f"{{{pairs}}}"
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=0).decode()
