"""Which occurrences of a name mean one symbol, such as `Type.method` or `module.function`.

An occurrence is ruled out only if it is seen to mean another. One that cannot be told is kept.
"""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cache

from seawall.core.text import set_of
from seawall.waves.analysis.languages import Code, Occurrence, split_symbol, words_in
from seawall.waves.analysis.sources import Sources

_NAMED_AFTER_DIRECTORY = set_of("__init__ index mod")


class References:
    def __init__(self, sources: Sources, symbol: str, also: Iterable[str] = ()) -> None:
        """`also` names files to read beside the project's code files."""
        self.qualifier, self.name = split_symbol(symbol)
        self._sources = sources
        self._code = cache(Code)
        self._bases = cache(self._find_bases)
        self.texts = dict(sources.mentioning([self.name]))
        self.texts |= {path: text for path in also if self.name in (text := sources.text(path))}
        self._found = {p: self._code(p, t).occurrences(self.name) for p, t in self.texts.items()}
        definitions = [
            (path, each.owner)
            for path, found in self._found.items()
            for each in found
            if each.kind == "definition" and not each.is_local
        ]
        self._types = {owner for _, owner in definitions if owner}  # that define the name
        self._modules = {_module_of(path) for path, owner in definitions if not owner}
        self._kinds = cache(self._find_kinds)
        self.is_member = self.qualifier in self._types or bool(
            self.qualifier and self.qualifier not in self._modules and self._kinds(self.qualifier)
        )

    def within(self, path: str) -> Iterator[tuple[Occurrence, str]]:
        """Each with its kind: its own, `override`, or `possible` if it may mean the symbol."""
        for each in self._found.get(path, ()):
            if self.is_member:
                kind = self._as_member(each)
            elif self.qualifier in self._modules:
                kind = self._in_module(path, each)
            else:
                kind = each.kind
            if kind:
                yield each, kind

    def lines_in(self, path: str) -> set[int]:
        """Those whose code holds the name, whatever it means there."""
        return {each.line for each in self._found[path]}

    def is_used_in(self, path: str) -> bool:
        return any(self._code(path, self.texts[path]).is_use(each) for each, _ in self.within(path))

    def _as_member(self, each: Occurrence) -> str:
        owner, wanted = each.owner, self.qualifier
        if owner is None:  # as after Rust's `use Type::Variant`
            return each.kind if wanted in words_in(each.origin) and "::" in each.origin else ""
        is_definition = each.kind == "definition"
        if owner == wanted:
            return each.kind
        if wanted in self._lineage(owner):
            return "override" if is_definition else "use"
        if "interface" in self._kinds(wanted):
            return "possible"
        if is_definition:
            return "definition" if wanted not in self._types and self._inherits(owner) else ""
        is_anothers = owner in self._modules or self._types & self._lineage(owner)
        may_dispatch = self._inherits(owner) or (is_anothers and "interface" in self._kinds(owner))
        return "possible" if may_dispatch or not is_anothers else ""

    def _in_module(self, path: str, each: Occurrence) -> str:
        others = self._modules - {self.qualifier}
        if each.kind == "definition":
            is_it = not (each.owner or each.is_local) and _module_of(path) == self.qualifier
            return "definition" if is_it else ""
        if each.owner is None:
            homes = words_in(each.origin) - {self.name} if each.origin else {_module_of(path)}
        else:
            homes = {each.owner}
        if self.qualifier in homes:
            return each.kind
        if homes & others or (each.owner and self._types & self._lineage(each.owner)):
            return ""
        return "possible" if others or each.owner is not None else each.kind

    def _inherits(self, base: str) -> bool:
        return base in self._lineage(self.qualifier)

    def _lineage(self, type_name: str) -> set[str]:
        found, due = set(), {type_name} - {""}
        while due:
            found |= due
            due = {base for each in due for base in self._bases(each)} - found
        return found

    def _find_bases(self, name: str) -> set[str]:
        return {base for code in self._mentioning(name) for base in code.bases_of(name)}

    def _find_kinds(self, name: str) -> set[str]:
        return {kind for code in self._mentioning(name) for kind in code.kinds_of_type(name)}

    def _mentioning(self, name: str) -> Iterator[Code]:
        return (self._code(path, text) for path, text in self._sources.mentioning([name]))


def _module_of(path: str) -> str:
    directory, file = posixpath.split(path)
    stem, suffix = posixpath.splitext(file)
    is_directory = suffix == ".go" or stem in _NAMED_AFTER_DIRECTORY
    return posixpath.basename(directory) if is_directory else stem
