import os
from collections.abc import Iterator
from typing import Annotated

from seawall.api import Context, Finding, Mode, PreToolUse, Rule, Tool, described, objection


class PinnedImages(Rule):
    """Keeps a Dockerfile from building on an image that can change.

    Why: `FROM python` builds something else next month.

    Example: `FROM python:latest`

    Instead: `FROM python:3.13-slim`
    """

    id = "pinned-images"
    events = (PreToolUse,)
    tools = (Tool.EDIT,)
    mode = Mode.ENFORCE

    registries: Annotated[tuple[str, ...], described("Registries whose images need no tag.")] = ()

    def check(self, ctx: Context[PreToolUse]) -> Iterator[Finding]:
        for edit in ctx.tool.edits:
            if os.path.basename(edit.path).startswith("Dockerfile"):
                for image in self.floating_images(edit.new or ""):
                    yield objection(f"The image {image} has no fixed version.", "Give it a tag.")

    def floating_images(self, text: str) -> Iterator[str]:
        stages = {"scratch"}
        for line in text.splitlines():
            words = [word for word in line.split() if not word.startswith("--")]
            if len(words) > 1 and words[0].upper() == "FROM":
                image = words[1]
                tag = image.rpartition("/")[2].partition(":")[2]
                is_ours = image in stages or image.partition("/")[0] in self.registries
                if tag in ("", "latest") and not is_ours:
                    yield image
                stages.update(words[3:])
