import pytest

from seawall.waves.analysis.briefs import validate_briefs
from seawall.waves.analysis.cascades import orphaned_tests
from seawall.waves.analysis.exports import unconnected_exports
from seawall.waves.analysis.languages import Code, bare_name
from seawall.waves.analysis.sources import Sources
from seawall.waves.analysis.stubs import scan_files, scan_lines
from seawall.waves.analysis.wiring import check_wiring, early_call_sites, unowned_call_sites
from seawall.waves.plan.model import Agent, Connector, Contract, Manifest, Ownership, Wave, Wiring


@pytest.fixture
def tree(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        return str(tmp_path)

    return write


def plan(first=("lib",), second=(), task="", later_task="", **sections):
    """Agent A owns `first` in wave 1, and agent B owns `second` in wave 2."""
    rows = [Ownership(f, "A", 1) for f in first] + [Ownership(f, "B", 2) for f in second]
    waves = Wave(1, agents=(Agent("A", task),)), Wave(2, agents=(Agent("B", later_task),))
    return Manifest(file_ownership=tuple(rows), waves=waves, **sections)


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("# todo: later", "TODO"),
        ("todo!()", "TODO"),
        ("/* FIXME */", "FIXME"),
        ("return nil // Stub", "// stub"),
        ('panic("not implemented")', 'panic("not implemented")'),
        ("unimplemented!()", "unimplemented!()"),
        ("raise NotImplementedError", "raise NotImplementedError"),
        ("throw new Error('Not implemented')", 'throw new Error("not implemented")'),
        ("mastodon = shack(todos)", None),
        ("run(context.TODO())", None),
        ("except NotImplementedError:", None),
    ],
)
def test_what_is_a_stub(line, pattern):
    assert [hit.pattern for hit in scan_lines("a", [(1, line)])] == ([pattern] if pattern else [])


def test_stubs_are_found_in_any_text_file_and_in_no_other(tree):
    text = "é\r\n# TODO\r\n"
    files = {"a": text, "b": text.encode("utf-16"), "c": text.encode("latin-1"), "d": b"\0 TODO"}
    hits = scan_files(tree(files), [*files, "gone", "."]).hits
    assert [(hit.file, hit.line, hit.context) for hit in hits] == [(f, 2, "# TODO") for f in "abc"]


# A file that exports `Used` and `Idle`, and one that uses the first and only mentions the second.
LANGUAGES = {
    "py": (
        "def Used(): ...\nasync def Idle(): ...\ndef _own(): ...\n"
        "@route(\n  '/'\n)\ndef view(): ...",
        "from lib.a import (\n  Used as U,\n  Idle,\n)\n# Idle()\nf'{U()} Idle'\n'''\nIdle()\n'''",
    ),
    "go": (
        "func Used() {}\nfunc Idle[T any]() {}\nfunc own() {}\nfunc (t T) String() string {}",
        '// Idle()\nfunc main() { x(\'"\'); lib.Used("Idle", `\nIdle\n`) }',
    ),
    "tsx": (
        "export default function Used() {}\nexport const Idle = () => 1\nfunction own() {}",
        "import Used, {\n  Idle\n} from './lib/a'\n/* Idle() */\nconst x = <Used title='Idle' />",
    ),
    "js": (
        "export async function Used() {}\nexport function Idle() {}\nexport default Idle;",
        "const { Used, Idle } = require('./lib/a')\nlog(`Idle ${Used()}`)",
    ),
    "rs": (
        "pub fn Used() {}\npub(crate) async fn Idle() {}\nfn own() {}",
        'use a::{Used, Idle};\nfn f<\'a>(x: &\'a str) { Used(r#""Idle""#) } // Idle',
    ),
}


@pytest.mark.parametrize("suffix", LANGUAGES)
def test_to_import_or_mention_a_name_is_not_to_use_it(tree, suffix):
    library, caller = LANGUAGES[suffix]
    root = tree({f"lib/a.{suffix}": library, f"main.{suffix}": caller})
    wiring = tuple(Wiring(name, "", f"main.{suffix}", "A") for name in ("a.Used()", "Idle"))

    report = unconnected_exports(root, plan(), 1)
    assert [(g.export_name, g.agent_id, g.severity) for g in report.gaps] == [
        ("Idle", "A", "warning")
    ]
    assert not report.valid
    gaps = check_wiring(root, plan(wiring=wiring), 1).gaps
    assert [gap.declaration.symbol for gap in gaps] == ["Idle"]


def test_only_added_exports_count_and_tests_do_not_connect_them(tree):
    root = tree({"lib/a.py": "def old(): ...\ndef new(): ...\n", "tests/test_a.py": "new()"})
    (gap,) = unconnected_exports(root, plan(), 1, {"lib/a.py": [2], "tests/test_a.py": [1]}).gaps
    assert (gap.export_name, gap.search_results) == ("new", ("tests/test_a.py",))


def test_a_packages_public_name_is_connected_but_a_dependencys_use_is_not(tree):
    files = {"lib/a.py": "def a(): ...\ndef b(): ...", "lib/__init__.py": "from .a import a"}
    root = tree(files | {".venv/x.py": "b()", "node_modules/x.js": "b()"})
    assert [gap.export_name for gap in unconnected_exports(root, plan(), 1).gaps] == ["b"]


def test_build_output_is_not_source_but_a_package_called_build_is(tree):
    root = tree(
        dict.fromkeys(("build/a.py", "web/package.json", "web/dist/a.js", "x/build/a.py"), "")
    )
    assert Sources(root).code_files == ["x/build/a.py"]


@pytest.mark.parametrize(
    ("sections", "severity", "valid"),
    [
        ({"later_task": "Call `idle`."}, "info", True),
        ({"wiring": (Wiring("idle", "", "main.py"),)}, "error", False),
        ({"integration_gap_severity_threshold": "error"}, "warning", True),
    ],
)
def test_how_much_an_unused_export_matters(tree, sections, severity, valid):
    report = unconnected_exports(tree({"lib/a.py": "def idle(): ..."}), plan(**sections), 1)
    assert (report.gaps[0].severity, report.valid) == (severity, valid)


def test_wiring_is_due_when_its_caller_has_an_owner(tree):
    manifest = plan(second=["main.py"], wiring=(Wiring("run", "lib/a.py", "./main.py", "A", 1),))
    assert check_wiring(tree({}), manifest, 1).valid
    assert check_wiring(tree({}), manifest, 2).gaps[0].reason == "main.py does not exist"


def test_a_call_site_needs_an_owner_no_earlier_than_its_symbol():
    wiring = (Wiring("run", "b.py", "main.py", "B"),)
    assert unowned_call_sites(plan(wiring=wiring))
    assert not unowned_call_sites(plan(wiring=wiring), wave=1)
    assert not unowned_call_sites(
        plan(wiring=wiring, integration_connectors=(Connector("main.py"),))
    )
    assert early_call_sites(plan(first=["main.py"], wiring=wiring))
    assert not early_call_sites(plan(second=["main.py"], wiring=wiring))


@pytest.mark.parametrize(
    ("planned", "owned", "is_orphaned"),
    [
        ("def run(a, b):", ["lib"], True),
        ("def run(a, b):", ["lib", "tests"], False),
        ("def run(\n  a,\n):", ["lib"], False),
        ("def run(a, b=1):", ["lib"], False),
    ],
)
def test_tests_that_a_new_signature_breaks_need_an_owner(tree, planned, owned, is_orphaned):
    root = tree({"lib/a.py": "def run(a): ...", "tests/test_a.py": "run(1)", "tests/b.py": "# run"})
    manifest = plan(owned, interface_contracts=(Contract("run", "", planned, "lib/a.py"),))
    found = [cascade.test_file for cascade in orphaned_tests(Sources(root), manifest)]
    assert found == ["tests/test_a.py"] * is_orphaned


@pytest.mark.parametrize(
    ("task", "found"),
    [
        ("Modify `parse_header()` at line 2 of `a.py`.", []),
        ("Update `a.py`: add `brand_new`, then call `brand_new`.", []),
        ("Call `elsewhere`.", []),
        ("Modify the existing function `parse_headers`.", [("symbol_missing", "error")]),
        ("Call `lib.Unheard()`.", [("symbol_missing", "warning")]),
        ("See a.py:40.", [("line_invalid", "error")]),
        ("Insert it after line 40.", [("line_invalid", "warning")]),
    ],
)
def test_briefs_are_checked_against_the_code(tree, task, found):
    root = tree({"lib/a.py": "def parse_header():\n  pass\n", "b.py": "def elsewhere(): ..."})
    result = validate_briefs(Sources(root), plan(["lib/a.py"], task=task))
    assert [(i.check, i.severity) for i in result.agent_results["A"].issues] == found
    assert result.valid == all(severity != "error" for _, severity in found)


@pytest.mark.parametrize("symbol", ["Run", "pkg.Run(a.b)", "(*T).Run", "a::Run<T>", "Run (new)"])
def test_a_symbol_is_known_by_its_last_name(symbol):
    assert bare_name(symbol) == "Run"


def test_a_method_has_parameters_too():
    assert Code("a.go", "func (s *S) Run(f func(int), b int) {}").parameters_of("Run") == (
        "ffunc(int),bint"
    )


ANCHORS = [
    "Register it. Anchor:\n\n    {}\n        pass\n## 5. Tests\nNone.",
    'Register it after "list" in:\n\n    {}\n',
    "- Insert it after these lines in `lib/a.py`:\n  ```python\n  {}\n  ...\n  ```",
    "**Text anchor** (lib/a.py):\n```\n{}\n```\nAdd:\n```\nnew = 1\n```",
    "Replace:\n    {}\nwith:\n    new = 1",
    "It currently reads:\n> {}",
    "Put it after the line `{}`.",
]


def anchor_issues(tree, **plan_keys):
    root = tree({"lib/a.py": "def parse(text):\r\n  pass\r\n", "b.py": "def parse(data):"})
    results = validate_briefs(Sources(root), plan(**plan_keys)).agent_results.values()
    return [(issue.check, issue.severity) for result in results for issue in result.issues]


@pytest.mark.parametrize("task", ANCHORS)
def test_an_anchor_must_be_in_the_agents_files(tree, task):
    assert anchor_issues(tree, task=task.format("def parse(text):")) == []
    invented = anchor_issues(tree, task=task.format("def parse(data):"))
    assert invented == [("anchor_missing", "error")]


@pytest.mark.parametrize(
    "lead",
    ["After `parse`, add:", "Add this after `parse`:", "Below the anchor, insert:", "See below:"],
)
def test_new_code_is_no_anchor(tree, lead):
    assert anchor_issues(tree, task=f"{lead}\n\n    new = 1\n\n{lead}\n```\nnew = 2\n```") == []


def test_an_earlier_wave_may_yet_write_an_anchor(tree):
    found = anchor_issues(tree, second=["lib/a.py"], later_task="Anchor: `new = 1`")
    assert found == [("anchor_missing", "warning")]
