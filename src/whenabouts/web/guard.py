"""Who may ask: whoever has the token, from this server's own page or from a program."""

import hashlib
import hmac
import ipaddress
import os
import re
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import platformdirs
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whenabouts.core.errors import WhenaboutsError

MOST_BODY_BYTES, MOST_LABEL_FILE_BYTES = 2**20, 2**27
SHORTEST_TOKEN = 12
_COOKIE_SECONDS = 30 * 24 * 3600
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def token_and_key(given: str | None, host: str, project: Path) -> tuple[str, str]:
    """The token given, else `WHENABOUTS_TOKEN`, else a new one; and what a browser's cookie is made from.

    Even loopback is open to every account on a machine, so there is always a token.
    """
    token = os.environ.get("WHENABOUTS_TOKEN") or None if given is None else given
    if token is None:
        token = secrets.token_urlsafe(24)
        return token, (_is_loopback(host) and _lasting_key(project)) or token
    if not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise WhenaboutsError(f"the token must be {SHORTEST_TOKEN} or more ASCII characters, with no spaces")
    return token, token


def _lasting_key(project: Path) -> str | None:
    """Lets an open page carry on after a restart, which makes a new token. Only this account can read it."""
    file = platformdirs.user_cache_path("whenabouts") / "browser-key"
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with (
            suppress(FileExistsError),
            os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as new,
        ):
            new.write(secrets.token_urlsafe(24))
        if len(key := file.read_bytes()) >= SHORTEST_TOKEN:
            return hashlib.sha256(key + os.fsencode(project)).hexdigest()
    return None


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return host.lower() == "localhost" if address is None else address.is_loopback


class Guard:
    def __init__(self, app: ASGIApp, host: str, token: str, key: str) -> None:
        self._app, self._host, self._token = app, host, token
        # Cookies go to every port of a machine, so this one does not give the token itself away.
        self._pass = hashlib.sha256(f"pass {key}".encode()).hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_guarded)

    def _intercept(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        opens_page = request.method == "GET" and request.scope["path"] == "/"
        if not self._is_own_name(host):
            return _refusal(403, "this server does not go by that name; use the address that it printed")
        # Pictures and videos are fetched with no Origin, but browsers still say on whose behalf.
        for_another_site = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not opens_page
        if for_another_site or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return _refusal(403, "other sites' pages may not use this server")
        if "transfer-encoding" in headers:
            return _refusal(411, "send the body with a Content-Length")
        most = MOST_LABEL_FILE_BYTES if request.scope["path"] == "/api/labels/import" else MOST_BODY_BYTES
        if int(headers.get("content-length", 0)) > most:
            return _refusal(413, f"the body is over the limit of {most:,} bytes")
        return self._ask_for_token(request, opens_page)

    def _is_own_name(self, header: str) -> bool:
        """A stranger's name that has been pointed at this machine (DNS rebinding) is not."""
        if not (parts := _HOST.fullmatch(header)):
            return False
        name = parts["address"] or parts["name"]
        if _is_loopback(name) or _is_loopback(self._host):
            return _is_loopback(name)
        machine = socket.gethostname().lower()
        return _address(name) is not None or name in (self._host.lower(), machine, f"{machine}.local")

    def _ask_for_token(self, request: Request, opens_page: bool) -> Response | None:
        cookie = "whenabouts-" + re.sub(r"\W", "-", request.headers["host"])  # so that two servers keep one each
        if opens_page and _same(unquote(request.scope["query_string"]), f"token={self._token}"):
            entry = RedirectResponse("/", 303)  # takes the token out of the address bar
            entry.set_cookie(cookie, self._pass, _COOKIE_SECONDS, httponly=True, samesite="lax")
            return entry
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer" and _same(given, self._token)
        if is_bearer or _same(request.cookies.get(cookie, ""), self._pass):
            return None
        refusal = _refusal(
            401, "open the whole address that the server printed, or send its token as Authorization: Bearer TOKEN"
        )
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
