"""Logging in and out, and changing one's password."""

from flask import Blueprint, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue as Answer

from some_replay.console.users import SHORTEST_PASSWORD, ThrottledError, User, Users
from some_replay.errors import UserError


def pages(users: Users) -> Blueprint:
    blueprint = Blueprint("login", __name__)

    def checked(name: str, password: str, complaint: str) -> User:
        if user := users.check(name, password, request.remote_addr or ""):
            return user
        raise UserError(complaint)

    def enter(user: User) -> Answer:
        place, draft = session.get("next"), session.get("draft")
        session.clear()
        session.update(token=users.log_in(user), draft=draft)
        return redirect(place or url_for("jobs.listing"), 303)

    def refused(template: str, error: UserError, status: int) -> Answer:
        status = 429 if isinstance(error, ThrottledError) else status
        return render_template(template, problem=error, shortest=SHORTEST_PASSWORD), status

    @blueprint.route("/login", methods=["GET", "POST"])
    def log_in() -> Answer:
        if request.method != "POST":
            return render_template("login.html", is_empty=not users.names())
        name, password = request.form.get("name", "").strip(), request.form.get("password", "")
        try:
            return enter(checked(name, password, "The name or the password is wrong."))
        except UserError as error:
            return refused("login.html", error, 401)

    @blueprint.post("/logout")
    def log_out() -> Answer:
        users.log_out(session["token"])
        session.clear()
        return redirect(url_for("login.log_in"), 303)

    @blueprint.route("/password", methods=["GET", "POST"])
    def password() -> Answer:
        if request.method != "POST":
            return render_template("password.html", shortest=SHORTEST_PASSWORD)
        old, new, again = (request.form.get(name, "") for name in ("old", "new", "again"))
        try:
            user = checked(g.user.name, old, "The current password is wrong.")
            if new != again:
                raise UserError("The two new passwords differ.")
            users.set_password(user, new)
        except UserError as error:
            return refused("password.html", error, 400)
        answer = enter(user)
        flash("Your password is changed. Any other login of yours has ended.")
        return answer

    return blueprint
