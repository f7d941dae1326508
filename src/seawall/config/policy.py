"""From layers to the policy in force: each rule's mode and options, and who set them."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from seawall.config.layer import Key, Layer
from seawall.config.settings import Commands, Settings, Waves
from seawall.core.modes import Mode
from seawall.core.spec import RuleSpec


class RulePolicy(Struct):
    spec: RuleSpec
    mode: Mode
    options: Struct  # an instance of `spec.options`
    origins: dict[str, str]  # for the mode and each option that is not at its default

    @property
    def is_chosen(self) -> bool:
        """Whether someone asked for this rule by name."""
        return not self.origins["mode"].startswith("preset ")


class Policy(Struct):
    settings: Settings
    rules: dict[str, RulePolicy]
    problems: list[str]  # mistakes in the files
    pending: list[str]  # changes that wait for trust


def resolve(
    specs: Mapping[str, RuleSpec], trusted: Sequence[Layer] = (), untrusted: Sequence[Layer] = ()
) -> Policy:
    """Later layers win. Of an untrusted layer, only what raises a mode counts."""
    values = {key: value for layer in trusted for key, value in layer.values.items()}
    origins = {key: f"{layer.name} ({layer.path})" for layer in trusted for key in layer.values}
    settings = Settings(
        **_under((), values),
        commands=Commands(**_under(("commands",), values)),
        waves=Waves(**_under(("waves",), values)),
    )
    rules = {}
    for spec in specs.values():
        from_preset = spec.values_under(settings.preset)
        chosen = from_preset | _under(("rules", spec.id), values)
        set_by = dict.fromkeys(from_preset, f"preset {settings.preset}")
        set_by |= _under(("rules", spec.id), origins)
        rule = RulePolicy(spec, chosen.pop("mode"), spec.options(**chosen), set_by)
        for layer in untrusted:
            _raise_mode(rule, layer, has_own_mode=("rules", spec.id, "mode") in values)
        rules[spec.id] = rule
    problems = [problem for layer in (*trusted, *untrusted) for problem in layer.problems]
    return Policy(settings, rules, list(dict.fromkeys(problems)), [])


def _under(table: Key, values: Mapping[Key, Any]) -> dict[str, Any]:
    return {key[-1]: value for key, value in values.items() if key[:-1] == table}


def _raise_mode(rule: RulePolicy, layer: Layer, *, has_own_mode: bool) -> None:
    wanted = layer.values.get(("rules", rule.spec.id, "mode"))
    preset = layer.values.get(("preset",))
    if wanted is None and preset and not has_own_mode:  # a rule's own mode beats any preset
        wanted = rule.spec.values_under(preset)["mode"]
    if wanted and wanted.rank > rule.mode.rank:
        rule.mode = wanted
        rule.origins["mode"] = f"{layer.name}, not trusted ({layer.path})"
