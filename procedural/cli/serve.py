"""`procedural serve`."""

import os
import signal
import socket
import threading
from argparse import Namespace

from procedural.core import progress, storage
from procedural.core.errors import InputError
from procedural.core.settings import Settings
from procedural.service.guards import TOKEN_VARIABLE, configured_token, is_loopback
from procedural.service.local import running
from procedural.step_model.card import read_card
from procedural.step_model.integer_program.solvers import find_solver


def serve(options: Namespace, settings: Settings) -> None:
    """Until Ctrl-C or SIGTERM."""
    host, port = options.host, options.port
    if not (options.graphs or settings.model):
        raise InputError("There is nothing to serve. Give --graphs DIR, --model DIR or both.")
    if not is_loopback(host) and not configured_token():
        raise InputError(
            f"--host {host} is open to other machines. Set {TOKEN_VARIABLE} to a long random"
            " token that clients must send, or leave --host out."
        )
    if options.graphs and not storage.is_folder(options.graphs):
        raise InputError(f"{options.graphs}: no such folder. Give the --out of `graph` or `batch`.")
    if settings.model:
        read_card(settings.model)
        find_solver(settings.ordering.solver)
    _check_free(host, port)
    progress.say("Starting Ray Serve")
    with running(options.graphs, settings, host, port):
        stopped = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopped.set())
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        print(f"Serving at {address}. {address}/openapi.json lists the routes.", flush=True)
        stopped.wait()


def _check_free(host: str, port: int) -> None:
    """Serve would try for a minute, and then blame its proxy."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"Cannot listen on {host}, port {port} ({cause}). Choose another --port or --host."
        ) from error
