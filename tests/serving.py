"""The real service on a free port of loopback: as a process, or more cheaply as a thread."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager


@contextmanager
def serving(model_path, log=None, *, program=("-m", "picrf"), **env):
    """Gives its URL. Once it has stopped, all that it printed is added to the list `log`."""
    process = subprocess.Popen(
        [sys.executable, *program, "serve", str(model_path), "--port", "0"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={**os.environ, "PICRF_TOKEN": "", **env},
    )
    printed = ""
    try:
        while not (url := re.search(r"http://127\.0\.0\.1:\d+", printed)):
            line = process.stdout.readline()
            assert line, printed
            printed += line
        yield url[0]
    finally:
        process.terminate()
        printed += process.communicate()[0]
        if log is not None:
            log.append(printed)


@contextmanager
def serving_here(model, name="ner.picrf", *, port=0, token=None):
    """Gives its port, on which another can be started once this one has stopped."""
    import uvicorn

    from picrf._integrations.service.server import configuration

    server = uvicorn.Server(configuration(model, name, token))
    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        port = listener.getsockname()[1]
        thread.start()
        try:
            yield port
        finally:
            server.should_exit = True
            thread.join()
