"""Python text to a syntax tree."""

import ast
import warnings

from seawall.shell.commands import UNKNOWN
from seawall.shell.inline.values import PLACEHOLDER

_FILE_NAME = "<inline code>"

warnings.filterwarnings("ignore", module=_FILE_NAME)  # such as of a wrong escape in a string


def parse_python(code: str) -> list[ast.stmt]:
    """Nothing for code with a syntax error, of which Python runs no line."""
    try:
        return ast.parse(code.replace(UNKNOWN, PLACEHOLDER), _FILE_NAME).body
    except (SyntaxError, ValueError, MemoryError):
        return []
