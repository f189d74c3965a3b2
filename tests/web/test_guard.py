import asyncio
import socket

import pytest
from fastapi.testclient import TestClient

import whenabouts
from whenabouts.core.errors import WhenaboutsError

TOKEN = "correct+horse/battery="


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "127.0.0.1:9000"}, 200),  # through an SSH tunnel
        ({"Host": "[::1]:8765"}, 200),
        ({"Origin": "http://localhost:8765", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example:8765"}, 403),
        ({"Host": "localhost:8765@other.example"}, 403),
        ({"Host": "192.0.2.1:8765"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_this_servers_own_page_is_answered(client, headers, status):
    assert client().get("/api/library", headers=headers).status_code == status


def test_a_link_from_elsewhere_opens_the_page_but_cannot_frame_it(client):
    page = client().get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert (page.status_code, "frame-ancestors 'none'" in page.headers["content-security-policy"]) == (200, True)


def test_nothing_outside_the_pages_own_files_is_served(client):
    assert client().get("/static/%2e%2e/guard.py").status_code == 404


def test_a_huge_or_endless_body_is_refused(client):
    api = client()
    assert api.post("/api/search", json={"query": "a" * 2**20}).status_code == 413
    assert api.post("/api/search", content=iter([b"{}"])).status_code == 411


@pytest.mark.parametrize("token", ["", "short", "has a space in it"])
def test_a_weak_token_is_refused(client, token):
    with pytest.raises(WhenaboutsError, match="token"):
        client(token=token)


def test_without_a_token_each_server_makes_its_own(client, monkeypatch):
    api, other = client(), client()
    assert api.get("/api/library").status_code == 200
    assert api.get("/api/library", headers=other.headers).status_code == 401
    del api.headers["Authorization"]
    assert {api.get(path).status_code for path in ("/", "/?token=", "/?token=None", "/api/library")} == {401}
    monkeypatch.setenv("WHENABOUTS_TOKEN", TOKEN)
    assert client().app.state.token == TOKEN


def test_the_printed_address_lets_its_visitor_in(command, monkeypatch):
    served = []
    monkeypatch.setattr("uvicorn.Server.run", lambda server, _: served.append(server.config.app))
    for options in [], ["--token", "with#&%41+in/it="]:
        address = command("serve", "--port", 0, *options).out.strip()
        assert TestClient(served.pop()).get(address).status_code == 200


def test_the_token_is_asked_of_everything(client):
    api = client(host="0.0.0.0", token=TOKEN)
    del api.headers["Authorization"]
    paths = ["/", "/?token=wrong", f"/api/library?token={TOKEN}", "/openapi.json", "/static/main.js"]
    assert {api.get(path).status_code for path in paths} == {401}
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    statuses = [
        api.get("/api/library", headers=bearer | {"Host": host}).status_code for host in ("192.0.2.1", "a.example")
    ]
    assert statuses == [200, 403]
    entry = api.get(f"/?token={TOKEN}")
    assert (entry.status_code, entry.url.query, api.get("/api/library").status_code) == (200, b"", 200)
    assert TOKEN not in str(api.cookies)


def test_a_busy_port_or_a_wrong_folder_is_one_line(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = command("serve", "--port", taken.getsockname()[1])
    assert (busy.status, busy.err.count("\n"), "try another --port" in busy.err) == (2, 1, True)
    for option in ("--audit", "--model"):
        wrong = command("serve", "--port", 0, option, tmp_path)
        assert (wrong.status, wrong.err.count("\n"), str(tmp_path) in wrong.err) == (2, 1, True)


def test_the_server_starts_inside_a_notebooks_running_loop(monkeypatch):
    started = []

    async def serving(server, sockets):
        started.append(sockets)

    async def cell():
        whenabouts.serve(port=0)

    monkeypatch.setattr("uvicorn.Server.serve", serving)
    asyncio.run(cell())
    assert len(started) == 1
