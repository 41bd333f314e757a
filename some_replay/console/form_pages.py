"""The form for a new harvest."""

from pathlib import Path

from flask import Blueprint, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue as Answer
from flask_wtf.csrf import CSRFError
from werkzeug.datastructures import MultiDict

from some_replay.config import load_config
from some_replay.console import form
from some_replay.console.drafts import Draft, Drafts
from some_replay.console.job_pages import owned
from some_replay.console.jobs import Jobs
from some_replay.console.scheduler import Scheduler
from some_replay.errors import UserError
from some_replay.folder import collection_names
from some_replay.harvest.harvester import installed
from some_replay.harvest.request import site_settings

_NOT_STARTED = "Nothing has been started yet. Check the form, and send it again."


def pages(root: Path, jobs: Jobs, scheduler: Scheduler, drafts: Drafts) -> Blueprint:
    blueprint = Blueprint("form", __name__)

    @blueprint.get("/new")
    def new() -> Answer:
        if like := request.args.get("like", 0, int):
            job = owned(jobs, like % 2**53)
            if job.secret_names is None:
                flash(f"If harvest {job.id} had a token or password, type it again.")
            fields = form.filled_from(job)
            if job.schedule.until and "until" not in fields:
                flash(f"The “End” of harvest {job.id} has passed, so this one has none yet.")
            return shown(Draft(fields))
        if "resume" in request.args:
            if draft := drafts.get(session.get("draft", ""), g.user.id):
                return shown(draft, f"Your login had ended. {_NOT_STARTED}")
            flash("The form that was sent is no longer kept, and nothing was started.")
        return shown(Draft(MultiDict(form.BLANK)))

    @blueprint.post("/new")
    def start() -> Answer:
        draft = drafts.read(request.form, g.user.id)
        try:
            job = jobs.add(g.user.id, *form.read(draft.fields, at_hand(draft), load_config(root)))
        except UserError as error:
            return refused(str(error))
        scheduler.attend(job)
        return redirect(url_for("jobs.listing"), 303)

    @blueprint.errorhandler(CSRFError)
    def out_of_date(_: CSRFError) -> Answer:
        """Gives back a form that was opened before a login in another tab."""
        if request.form.get("operator", g.user.id, int) != g.user.id:
            return shown(Draft(MultiDict(form.BLANK)), "That form was another operator's."), 400
        return refused(f"The form was out of date. {_NOT_STARTED}")

    def refused(problem: str) -> Answer:
        draft = drafts.read(request.form, g.user.id)
        drafts.keep(draft, g.user.id)
        return shown(draft, problem), 400

    def at_hand(draft: Draft) -> dict[str, str]:
        """Returns the secrets that were typed, and those of the job that the form copies."""
        like = jobs.owned(g.user.id, draft.fields.get("like", 0, int) % 2**53, 0)
        return (form.copied_secrets(like, draft.fields) if like else {}) | draft.secrets

    def shown(draft: Draft, problem: str | None = None) -> str:
        config, found = load_config(root), installed()
        return render_template(
            "new.html",
            fields=draft.fields,
            at_hand=set(at_hand(draft)),
            problem=problem,
            broken=found.problems.values(),
            site={name: site_settings(each, config) for name, each in found.plugins.items()},
            collections=collection_names(config),
        )

    return blueprint
