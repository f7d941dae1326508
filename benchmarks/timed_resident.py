"""The resident, with a stopwatch: its reply is the milliseconds from request to reply."""

import os
import threading
import time

from seawall.runtime import resident, wire
from seawall.runtime.residents import lock_of_resident
from seawall.system.dirs import Dirs
from seawall.system.locks import try_lock

receive_frame, framed, stopwatch = wire.receive_frame, wire.framed, threading.local()


def receive_and_start(connection):
    request = receive_frame(connection)
    stopwatch.start = time.perf_counter()
    return request


def stop_and_frame(_reply):
    return framed(b"%f" % ((time.perf_counter() - stopwatch.start) * 1000))


if __name__ == "__main__":
    wire.receive_frame, wire.framed = receive_and_start, stop_and_frame
    resident.main(try_lock(lock_of_resident(Dirs(dict(os.environ)))))
