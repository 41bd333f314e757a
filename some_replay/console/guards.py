"""Who may ask the console for what.

Browsers send a host's cookies to all its ports, and count those as one site. So SameSite does
nothing against an archived page on the next port: Origin and the CSRF token must.
"""

from urllib.parse import urlsplit

from flask import Flask, Response, abort, flash, g, redirect, request, session, url_for
from flask_wtf.csrf import CSRFProtect
from werkzeug import Response as AnyResponse

from some_replay.console.drafts import Drafts
from some_replay.console.users import Users

COOKIE = "some-replay-console"
_OPEN = ("login.log_in", "static", "shared")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Origin-Agent-Cluster": "?1",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def install(
    app: Flask, users: Users, drafts: Drafts, secret: bytes, public_url: str | None
) -> None:
    public = urlsplit(public_url or "")
    app.config.update(
        SECRET_KEY=secret,
        SESSION_COOKIE_NAME=COOKIE,
        SESSION_COOKIE_SAMESITE="Strict",
        SESSION_COOKIE_SECURE=public.scheme == "https",
        WTF_CSRF_TIME_LIMIT=None,  # it lasts as long as the login
        WTF_CSRF_SSL_STRICT=False,  # Origin is checked instead of Referer
        MAX_CONTENT_LENGTH=400_000,
    )

    @app.before_request
    def check_source() -> None:
        own = f"{public.scheme}://{public.netloc}" if public_url else request.host_url.rstrip("/")
        site = request.headers.get("Sec-Fetch-Site", "none")
        is_reading = request.method in ("GET", "HEAD")
        is_link = is_reading and request.headers.get("Sec-Fetch-Dest") == "document"
        is_foreign = (
            site not in ("none", "same-origin") or request.headers.get("Origin", own) != own
        )
        if is_foreign and not is_link:
            abort(
                403, "This came from another site or port. Behind a proxy, give the console --url."
            )
        if len(request.cookies.getlist(COOKIE)) > 1:  # a page on another port has planted one
            abort(400, "Your browser has two cookies for the console. Clear this site's cookies.")
        if not is_reading and request.mimetype != "application/x-www-form-urlencoded":
            abort(415, "The console takes forms, and no files.")

    @app.before_request
    def require_login() -> AnyResponse | None:
        g.user = users.logged_in(session["token"]) if "token" in session else None
        if g.user or request.endpoint in _OPEN:
            return None
        _remember_place(drafts)
        return redirect(url_for("login.log_in"), 303)

    CSRFProtect(app)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _remember_place(drafts: Drafts) -> None:
    """Notes where to go on after the login that a request needs."""
    if request.endpoint == "form.start":
        operator = request.form.get("operator", None, int)
        session["draft"] = drafts.keep(drafts.read(request.form, operator), operator)
        session["next"] = url_for("form.new", resume=1)
        flash("Your login has ended. Log in, and the form comes back as you filled it in.")
    elif request.method == "POST" and request.endpoint != "login.log_out":
        flash("Your login has ended, so that was not done. Log in, and try again.")
    elif request.endpoint in ("jobs.one", "form.new"):  # but a form that was sent comes first
        session.setdefault("next", request.script_root + request.full_path.rstrip("?"))
