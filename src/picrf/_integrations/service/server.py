"""Listening, and saying where."""

import socket

import uvicorn

from picrf._errors import PicrfError
from picrf._integrations.service.guard import Guard, is_loopback
from picrf._integrations.service.routes import application
from picrf._model import Model
from picrf._progress import log


def run(model: Model, name: str, host: str, port: int, token: str | None) -> None:
    model.tag("note")  # The first client should not wait for the kernels to load.
    config = configuration(model, name, token)
    with _listener(host, port) as listener:
        address = f"[{host}]" if ":" in host else host
        log.info("Serving at http://%s:%d/ until Ctrl+C.", address, listener.getsockname()[1])
        if not is_loopback(host):
            log.warning("HTTP is not encrypted. Put a proxy with TLS between it and the network.")
        uvicorn.Server(config).run([listener])


def configuration(model: Model, name: str, token: str | None) -> uvicorn.Config:
    return uvicorn.Config(
        Guard(application(model, name, token_needed=token is not None), token),
        access_log=False,  # A careless client may put a note in the URL.
        log_level="error",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=10,
    )


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        cause = getattr(error, "strerror", None) or "not an address"
        raise PicrfError(
            f"Cannot listen on {host}, port {port}: {cause.partition(' (')[0]}. "
            "Choose a free --port, and a --host of this machine."
        ) from None
    # Connections inherit this. Without it, each answer waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
