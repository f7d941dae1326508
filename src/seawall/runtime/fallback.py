"""Answering without the resident, then starting one for the next event."""

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from seawall.system.dirs import Dirs


def answer_alone(
    dirs: Dirs,
    fields: tuple[Any, ...],
    write: Callable[[bytes], None],
    *,
    was_sent: bool,
    is_silent: bool,
) -> None:
    gc.disable()  # the process is about to end, and imports make little garbage
    from seawall.runtime.engine import Engine, Request

    request = Request(*fields)
    answer = Engine(dirs).answer(request, may_be_recorded=lambda: was_sent)
    write(answer.reply)
    if answer.wants_resident:
        with suppress(Exception):  # the reply is out, and nothing may follow it
            from seawall.runtime.residents import start_resident

            start_resident(dirs, request.env, replace=is_silent)
