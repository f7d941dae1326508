"""Random shell scripts, each with the programs that it runs. They are parsed, never run."""

from hypothesis import strategies as st
from msgspec import Struct
from msgspec.structs import astuple

PROGRAMS = st.sampled_from(["alpha", "beta", "gamma", "./bin/delta"])
PLAIN_WORDS = st.sampled_from(
    [
        *("a", "-rf", "--x=y", "a\\ b", "*.py", "a#b", "{a,b}", "$x", '"$x y"', "${x:-d}", "done"),
        *("'$(decoy)'", '"; decoy"', "\\`decoy\\`", '"\\$(decoy)"', "$'it\\'s'", "$((1 + (2)))"),
        *(">out", "2>&1", "<in", "<<<text", '"a\nb"', "\\\n a", '"it\'s"', "${x%)}", "a=b"),
    ]
)
HEREDOCS = st.sampled_from(
    ["<<'E'\n$(decoy) ' \" )\n E\nE\n", "<<-E\n\tdecoy \\`decoy\\`\n\tE\n", "<<\\E\n`decoy`\nE\n"]
)
AROUND_ONE = [
    "( @ )",
    "{ @\n}",
    "{ @\n} >log",
    "for x in a; do @\ndone",
    "case $x in (a|b) @\n;; *) ;; esac",
    "x=$( @ )",
    'x="$( @ )"',
    "x=${y:-$( @ )}",
    "x=$(( $( @ ) + 1 ))",
    "[[ $( @ ) =~ ^(a|b)$ ]]",
    "x=(a $( @ ))",
    "x=a <<OUTER\n$( @ )\nOUTER\n",
    "{ # decoy; 'x\n@\n}",
]
AROUND_TWO = [
    "{ @\n@\n}",
    "( @ ) && ( @ )",
    "( @ ) ||\n( @ )",
    "( @ ) | ( @ )",
    "{ ( @ ) & @\n}",
    "if @\nthen @\nfi",
    "while @\ndo @\ndone",
    "( @ ) < <( @ )",
]


@st.composite
def simple_commands(draw):
    program = draw(PROGRAMS)
    words = [
        *draw(st.sampled_from([[], ["A=b"]])),
        program,
        *draw(st.lists(PLAIN_WORDS, max_size=3)),
    ]
    words += draw(st.lists(HEREDOCS, max_size=1))
    return " ".join(words), [program]


def _wrap(template, *inner):
    if any("OUTER" in text for text, _ in inner) and "OUTER" in template:
        return inner[0]
    pieces = template.split("@")
    text = "".join(piece + script for piece, (script, _) in zip(pieces, inner, strict=False))
    return text + pieces[-1], [program for _, programs in inner for program in programs]


SCRIPTS = st.recursive(
    simple_commands(),
    lambda inner: (
        st.builds(_wrap, st.sampled_from(AROUND_ONE), inner)
        | st.builds(_wrap, st.sampled_from(AROUND_TWO), inner, inner)
    ),
    max_leaves=6,
)


def walk(value):
    """Every node of a syntax tree, ours or shfmt's."""
    yield value
    if isinstance(value, Struct):
        value = astuple(value)
    for child in value.values() if isinstance(value, dict) else value:
        if isinstance(child, Struct | dict | list | tuple):
            yield from walk(child)
