"""Editing files as an agent does, and a project whose tests can be made to fail."""

import os

# It notes each run outside the project, and fails while app.py has a bug.
TEST_SCRIPT = """\
echo run >> "$HOME/runs"
if grep -q bug app.py; then echo 'FAIL: expected 3 but got 4' >&2; seq 2 40; exit 1; fi
"""
TEST_COMMAND = "sh check.sh"


def with_tests(sender, config="", script=TEST_SCRIPT):
    sender.sandbox.write("check.sh", script)
    sender.configure(f'commands.test = "{TEST_COMMAND}"\n{config}')
    return sender


def runs(sandbox):
    path = sandbox.home / "runs"
    return path.read_text().split() if path.exists() else []


class Editor:
    """Changes a file, then sends the event that follows."""

    def __init__(self, sender):
        self.sender, self.sandbox = sender, sender.sandbox

    def write(self, name, content, **fields):
        return self._done("Write", name, content, {"content": content}, fields)

    def replace(self, name, old, new, **fields):
        content = (self.sandbox.project / name).read_text().replace(old, new, 1)
        return self._done("Edit", name, content, {"old_string": old, "new_string": new}, fields)

    def create(self, name, content):
        """In a new session, so that no advice is held back as a repeat."""
        (self.sandbox.project / name).unlink(missing_ok=True)
        return self.write(name, content, session_id=os.urandom(4).hex())

    def _done(self, tool, name, content, given, fields):
        path = self.sandbox.project / name
        response = {"originalFile": path.read_text() if path.exists() else None}
        self.sandbox.write(name, content)
        fields = {
            "tool_input": {"file_path": str(path), **given},
            "tool_response": response,
        } | fields
        reply = self.sender.event("PostToolUse", tool_name=tool, **fields)
        assert "crashed" not in reply.notice
        return reply
