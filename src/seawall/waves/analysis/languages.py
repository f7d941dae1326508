"""What a source file exports and uses, in Python, Go, JavaScript, TypeScript and Rust.

This reads words, not types: it needs no toolchain and copes with code that does not compile, but
takes any two things of one name to be the same thing.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

_WORD = re.compile(r"[^\W\d][\w$]*")
_ALIAS = re.compile(r"(\w+)\s+as\s+(\w+)")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}")
_INTERPOLATES = re.compile(r"`|[rR]?[fF]")
_DOUBLE = r'"(?>\\.|[^"\\\n])*+"'
_SINGLE = r"'(?>\\.|[^'\\\n])*+'"
_CHARACTER = r"'(?:\\.[^'\n]{0,8}|[^'\\\n])'"
_SLASH_COMMENTS = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_NEVER = r"(?!)"


class Language(Struct, frozen=True):
    prose: str  # comments and strings
    imports: str
    exports: str  # with a group named `function` or `type`
    definitions: str  # of anything, exported or not; the name is the only group


class Export(Struct, frozen=True):
    name: str
    line: int
    is_type: bool


_PYTHON = Language(
    prose=rf"#[^\n]*|(?:\b[rRfFbB]{{1,2}})?(?:\"{{3}}(?:\\.|[^\\])*?\"{{3}}"
    rf"|'{{3}}(?:\\.|[^\\])*?'{{3}}|{_DOUBLE}|{_SINGLE})",
    imports=r"^[ \t]*(?:from[ \t]+\S+[ \t]+)?import[ \t]+(?:\([^)]*\)|(?:\\\n|[^\n;])*)",
    # A decorator is taken to register the function, as a route's or a command's does.
    exports=r"^(?:(?:@.*\n(?:[ \t)].*\n)*)+(?:async )?def \w+"
    r"|(?:async )?def (?P<function>(?!main\b)[^\W_]\w*)|class (?P<type>[^\W_]\w*))",
    definitions=r"\b(?:def|class)[ \t]+(\w+)",
)
_GO = Language(
    prose=rf"{_SLASH_COMMENTS}|{_DOUBLE}|{_CHARACTER}|`[^`]*`",
    imports=_NEVER,  # they name packages, in strings
    exports=r"^(?:func (?P<function>[A-Z]\w*)|type (?P<type>[A-Z]\w*))",
    definitions=r"^(?:func(?: \([^)]*\))?|type) (\w+)",
)
_JAVASCRIPT = Language(
    prose=rf"{_SLASH_COMMENTS}|{_DOUBLE}|{_SINGLE}|`(?>\\.|[^`\\])*+`",
    imports=r"^[ \t]*import\s[\w\s$,*{}]{1,4000}?\bfrom\b"
    r"|^[ \t]*(?:const|let|var)\s[\w\s$,:{}]{1,4000}=\s*require\(|^export default \w+;?$",
    exports=r"^export (?:default |declare )?(?:(?:(?:async )?function\*?|const(?! enum)|let)"
    r" (?P<function>[\w$]+)|(?:(?:abstract )?class|interface|type|(?:const )?enum) (?P<type>\w+))",
    definitions=r"\b(?:function\*?|class|interface|type|enum|const|let|var)[ \t]+([\w$]+)",
)
_RUST = Language(
    prose=rf'{_SLASH_COMMENTS}|\br(#+)".*?"\1|"(?>\\.|[^"\\])*+"|{_CHARACTER}',
    imports=r"^[ \t]*use\s[^;]*;",
    exports=r"^pub(?:\(\w+\))? (?:(?:async |unsafe |const )*fn (?P<function>\w+)"
    r"|(?:struct|enum|trait|type) (?P<type>\w+))",
    definitions=r"\b(?:fn|struct|enum|trait|type|impl)[ \t]+(\w+)",
)
_OTHER = Language(_NEVER, _NEVER, _NEVER, r"(?!)()")
_BY_SUFFIX = {
    ".py": _PYTHON,
    ".go": _GO,
    ".rs": _RUST,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), _JAVASCRIPT),
}


class Code:
    """One file with its comments and strings blanked out, and its lines where they were."""

    def __init__(self, path: str, text: str) -> None:
        self._language = _BY_SUFFIX.get(posixpath.splitext(path)[1], _OTHER)
        self._passes_imports_on = posixpath.basename(path) == "__init__.py"
        self._text = re.sub(self._language.prose, _blanked, text, flags=re.DOTALL)

    def exports(self) -> Iterator[Export]:
        for found in re.finditer(self._language.exports, self._text, re.MULTILINE):
            if found.lastgroup:
                line = self._text.count("\n", 0, found.end()) + 1
                yield Export(found[found.lastgroup], line, found.lastgroup == "type")

    def used_names(self) -> set[str]:
        """To define a name is not to use it, and nor is to import it."""
        imports = re.compile(_NEVER if self._passes_imports_on else self._language.imports, re.M)
        body = imports.sub("", self._text)
        defined = Counter(re.findall(self._language.definitions, body, re.MULTILINE))
        used = set(Counter(_WORD.findall(body)) - defined)
        renamed = _ALIAS.findall("\n".join(imports.findall(self._text)))
        return used | {name for name, alias in renamed if alias in used}

    def lines_naming(self, name: str) -> dict[int, str]:
        """For each line whose code holds the name: `definition`, `import` or `use`."""
        language, text = self._language, self._text
        definitions = {found.start(1) for found in re.finditer(language.definitions, text, re.M)}
        imports = [range(*found.span()) for found in re.finditer(language.imports, text, re.M)]
        kinds: dict[int, str] = {}
        for start in (word.start() for word in _WORD.finditer(text) if word[0] == name):
            kind = "definition" if start in definitions else "use"
            is_import = any(start in span for span in imports)
            kinds.setdefault(text.count("\n", 0, start) + 1, "import" if is_import else kind)
        return kinds

    def parameters_of(self, name: str) -> str | None:
        """A function's parameter list without its spacing, or None if it is not defined here."""
        for found in re.finditer(self._language.definitions, self._text, re.MULTILINE):
            if found[1] == name and self._text.startswith("(", found.end()):
                depth = 0
                for end in range(found.end(), len(self._text)):
                    depth += {"(": 1, ")": -1}.get(self._text[end], 0)
                    if not depth:
                        return "".join(self._text[found.end() + 1 : end].split()).rstrip(",")
        return None


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text))


def bare_name(symbol: str) -> str:
    """`pkg.Type.Method(x)` is `Method`."""
    words = _WORD.findall(re.split(r"(?<=\w)[(<\[]| \(", symbol)[0])
    return words[-1] if words else ""


def _blanked(prose: re.Match[str]) -> str:
    """What is interpolated into a string is still code."""
    kept = " ".join(_PLACEHOLDER.findall(prose[0])) if _INTERPOLATES.match(prose[0]) else ""
    return " " + kept.replace("\n", " ") + "\n" * prose[0].count("\n")
