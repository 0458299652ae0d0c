"""What is refused before any Ray starts."""

import socket
import threading

import pytest
import uvicorn
from starlette.responses import Response

from procedural.cli.app import main
from procedural.service import limits
from procedural.service.guards import denial
from procedural.service.slow_clients import HeaderDeadline


@pytest.mark.parametrize(
    ("address", "name", "status"),
    [
        ("127.0.0.1", "localhost:8000", None),
        ("::1", "[::1]:8000", None),
        ("192.0.2.1", "localhost", 403),
        ("127.0.0.1", "example.org", 403),
    ],
)
def test_without_a_token_only_loopback_is_answered(address, name, status):
    refusal = denial({"server": (address, 8000), "headers": [(b"host", name.encode())]}, "")
    assert (refusal and refusal.status_code) == status


def test_serve_says_what_it_lacks(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("PROCEDURAL_TOKEN", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, cause in [
            ([], "nothing to serve"),
            ([f"--graphs={tmp_path}/none", "--host=0.0.0.0"], "PROCEDURAL_TOKEN"),
            ([f"--graphs={tmp_path}/none"], "no such folder"),
            ([f"--model={tmp_path}"], "model"),
            ([f"--graphs={tmp_path}", f"--port={taken.getsockname()[1]}"], "another --port"),
        ]:
            assert main(["serve", *options]) == 2
            assert cause in capsys.readouterr().err


@pytest.mark.parametrize("sent", [b"", b"GET / HTT", b"GET / HTTP/1.1\r\nHost: a\r\n\r\nGET"])
def test_a_connection_whose_header_does_not_come_is_closed(monkeypatch, sent):
    monkeypatch.setattr(limits, "HEADER_WAIT_S", 0.2)
    config = uvicorn.Config(
        Response("ok"), http=HeaderDeadline, lifespan="off", timeout_keep_alive=60
    )
    server, listener = uvicorn.Server(config), socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    with socket.create_connection(listener.getsockname(), timeout=20) as client:
        client.sendall(sent)
        if b"Host" in sent:
            assert b"200" in client.recv(4096)
            client.sendall(b" /")
        while client.recv(4096):  # It raises if the server keeps the connection.
            pass
    server.should_exit = True
