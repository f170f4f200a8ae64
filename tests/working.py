"""Work for worker processes, which cannot import a module of tests."""

import os
import time


def with_process(item):
    print("A stray line must not spoil the answer.")
    time.sleep(0.01)
    return item, os.getpid()


def fatal_elsewhere(parent, item):
    if item and os.getpid() != parent:
        os._exit(1)
    return with_process(item)


def refusing_after(path, item):
    if item and path.exists():
        raise OverflowError
    return with_process(item)
