"""The rules that there are."""

import os
from collections.abc import Iterable, Iterator
from importlib import import_module

from seawall import rules
from seawall.api import Rule
from seawall.core.spec import RuleSpec


def specs_of(classes: Iterable[type[Rule]]) -> dict[str, RuleSpec]:
    """By id, in the order in which they run."""
    ordered = sorted(classes, key=lambda rule: (rule.order, rule.id))
    return {rule.id: rule.spec() for rule in ordered}


def built_in_rules() -> Iterator[type[Rule]]:
    """Each module of each pack holds one, so adding a rule is adding a file."""
    root = os.path.dirname(rules.__file__)
    for pack in _public_names(root):
        for name in _public_names(f"{root}/{pack}"):
            module = import_module(f"{rules.__name__}.{pack}.{name.removesuffix('.py')}")
            for value in vars(module).values():
                if isinstance(value, type) and issubclass(value, Rule) and value is not Rule:
                    yield value


def built_in_specs() -> dict[str, RuleSpec]:
    return specs_of(built_in_rules())


def _public_names(directory: str) -> list[str]:
    return [
        name
        for name in os.listdir(directory)
        if name.removesuffix(".py").isidentifier() and name[0] != "_"
    ]
