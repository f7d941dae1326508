"""The fence on macOS. Seatbelt cannot tell truncating from appending, so it refuses both."""

PROGRAM = "/usr/bin/sandbox-exec"

_OPERATIONS = "file-write-unlink file-write-data"


def wrapped(command: list[str], exempt: list[str], protected: list[str]) -> list[str]:
    """The last rule that matches wins, so deeper paths come later. Paths go in as parameters."""
    verdicts = dict.fromkeys(["/", *protected], "deny") | dict.fromkeys(exempt, "allow")
    rules, parameters = ["(version 1)", "(allow default)"], []
    for number, path in enumerate(sorted(verdicts, key=len)):
        rules.append(f'({verdicts[path]} {_OPERATIONS} (subpath (param "P{number}")))')
        parameters += ["-D", f"P{number}={path}"]
    return [PROGRAM, "-p", "".join(rules), *parameters, *command]
