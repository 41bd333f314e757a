"""Operators, their jobs, and what one must not do to another."""

import sqlite3
import time
from contextlib import closing, suppress

import psutil
import pytest

from some_replay import times
from tests.driving import run, words
from tests.harvesting import texts, written
from tests.operating import PASSWORD, Operator, add_operators, console, no_run_left, stored
from tests.posts import skeet, toot
from tests.standins.server import until


@pytest.fixture
def url(tmp_path):
    add_operators(tmp_path, "ada", "bo")
    with console(tmp_path) as found, no_run_left(tmp_path):
        yield found
    assert "Traceback" not in (tmp_path / "console.log").read_text()


def worker(root):
    """The process of the one run."""
    wanted = {"some_replay.console.worker", str(root)}
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # another child has just ended
            if wanted <= set(child.cmdline()):
                return child
    return None


def is_in(operator):
    return words(operator.page().h1) == "My harvests"


def test_there_is_no_operator_until_one_is_added(tmp_path):
    with console(tmp_path) as url:
        assert "no operators yet" in words(Operator(url).page("/new"))
        assert "Another console" in run(tmp_path, "console", "--port", 0, status=2).stderr
        assert "10 to" in run(tmp_path, "users", "add", "ada", input="short\n", status=2).stderr
        add_operators(tmp_path, "ada")
        run(tmp_path, "users", "add", "ADA", input=PASSWORD, status=2)
        assert is_in(ada := Operator(url, "ada"))
        assert stored(tmp_path, "SELECT password FROM users")[0][0].startswith("$argon2id$")
        assert (tmp_path / "console").stat().st_mode & 0o077 == 0
        run(tmp_path, "users", "remove", "ada")
        assert not is_in(ada) and run(tmp_path, "users", "list").stdout == ""


def test_logins_are_throttled_and_tell_no_names(tmp_path, url):
    visitor = Operator(url)
    for name in ("ada", "nobody"):
        tries = [visitor.submit("/login", name=name, password="wrong") for _ in range(6)]
        assert [each.status_code for each in tries] == [401] * 5 + [429]
    assert visitor.submit("/login", name="ADA", password=PASSWORD).status_code == 429
    assert is_in(Operator(url, "bo"))
    stored(tmp_path, "UPDATE attempts SET at = at - 301")
    assert is_in(Operator(url, "ada"))


def test_a_new_password_or_logging_out_ends_a_login(url):
    ada, elsewhere, new = Operator(url, "ada"), Operator(url, "ada"), "another long one"
    assert ada.submit("/password", old="wrong", new=new, again=new).status_code == 400
    assert is_in(elsewhere)
    assert "is changed" in ada.submit("/password", old=PASSWORD, new=new, again=new).text
    assert is_in(ada) and not is_in(elsewhere) and is_in(Operator(url, "ada", new))
    elsewhere.cookies = ada.cookies.copy()
    ada.submit("/logout")
    assert not is_in(elsewhere)


def test_a_form_needs_both_its_token_and_the_consoles_origin(tmp_path, url, bluesky):
    ada = Operator(url, "ada")
    others_token = Operator(url, "bo").page().select_one("[name=csrf_token]")["value"]
    for token in ("", others_token):
        assert ada.start(bluesky, csrf_token=token).status_code == 400
    for header in (
        {"Origin": "http://127.0.0.1:8080"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert ada.start(bluesky, headers=header).status_code == 403
    assert ada.post(f"{url}/new", files={"plugin": b"import os"}).status_code == 415
    assert stored(tmp_path, "SELECT * FROM jobs") == []


def test_an_operator_can_neither_see_nor_stop_anothers_job(tmp_path, url, mastodon):
    ada, bo = Operator(url, "ada"), Operator(url, "bo")
    ada.start(mastodon, track='#ferry, "<script>x</script>"')
    until(lambda: mastodon.listeners)
    assert "#ferry" not in words(bo.page())
    for path in ("/jobs/1", "/jobs/1/runs/1/log", "/new?like=1"):
        assert (bo.get(url + path).status_code, ada.get(url + path).status_code) == (404, 200)
        assert mastodon.token not in ada.get(url + path).text
        assert "<script>x" not in ada.get(url + path).text
    assert bo.submit("/jobs/1/stop").status_code == 404
    assert stored(tmp_path, "SELECT state FROM runs") == [("running",)]
    assert mastodon.token not in str(worker(tmp_path).cmdline())
    run(tmp_path, "users", "remove", "ada")
    until(lambda: stored(tmp_path, "SELECT state FROM runs") == [("stopped",)])
    assert mastodon.token.encode() not in (tmp_path / "console/console.db").read_bytes()


def test_a_refused_form_says_why_and_keeps_what_was_typed(url, mastodon):
    ada = Operator(url, "ada")
    for fields, message in (
        ({"bbox": "1,2,3,4"}, "no places"),
        ({"collection": "../x"}, "cannot name a collection"),
        ({"start": "2001-01-01T10:00"}, "still to come"),
        ({"every": "3600", "duration": "2h"}, "before the next starts"),
    ):
        response = ada.start(mastodon, **fields)
        assert response.status_code == 400 and message in response.text
        assert 'value="#ferry"' in response.text and mastodon.token not in response.text


def test_an_operator_cannot_aim_a_harvest_at_the_local_network(tmp_path, url, mastodon, bluesky):
    (tmp_path / "config.yaml").write_text("")
    ada = Operator(url, "ada")
    ada.start(mastodon, bluesky)
    assert words(ada.wait_for(1, "Failed")).count("is no public server") >= 2
    assert mastodon.requests == bluesky.requests == []


def test_runs_outlive_the_console_but_not_their_stop_time_and_a_dead_one_is_noticed(
    tmp_path, mastodon, bluesky
):
    add_operators(tmp_path, "ada")
    with no_run_left(tmp_path):
        with console(tmp_path) as url:
            ada = Operator(url, "ada")
            ada.start(bluesky)
            doomed = until(lambda: worker(tmp_path))
            ada.start(mastodon, track="#bus")
            ada.start(mastodon, duration="9s")
        until(lambda: bluesky.listeners and len(mastodon.listeners) == 2)
        bluesky.post(skeet("#ferry before the kill"))
        mastodon.post(toot("#ferry without a console"))
        until(lambda: b"kill" in written(tmp_path))
        until(lambda: stored(tmp_path, "SELECT 1 FROM runs WHERE job = 1 AND status NOT NULL"))
        doomed.kill()
        until(lambda: stored(tmp_path, "SELECT state FROM runs WHERE job = 3") == [("finished",)])
        with console(tmp_path) as ada.url:
            states = [words(each) for each in ada.page().select(".state")]
            assert states == ["Running", "Finished", "Interrupted"]
            assert words(ada.page("/jobs/1").select_one("td.gaps")) == "1"
            ada.submit("/jobs/2/stop")
            ada.wait_for(2, "Stopped")
    assert texts(tmp_path) == ["#ferry before the kill", "#ferry without a console"]


def test_a_run_goes_on_collecting_while_a_backup_locks_the_database(tmp_path, url, bluesky):
    ada = Operator(url, "ada")
    ada.start(bluesky)
    until(lambda: bluesky.listeners)
    with closing(sqlite3.connect(tmp_path / "console/console.db", timeout=30)) as backup:
        backup.execute("BEGIN EXCLUSIVE")
        time.sleep(1.5)  # longer than the run waits to report its counts
        bluesky.post(skeet("#ferry meanwhile"))
        until(lambda: b"meanwhile" in written(tmp_path))
    ada.submit("/jobs/1/stop")
    ada.wait_for(1, "Stopped")
    assert texts(tmp_path) == ["#ferry meanwhile"]


def test_a_copy_of_a_job_keeps_its_end(url, bluesky):
    ada, end = Operator(url, "ada"), times.iso(times.now() + 7200)
    ada.start(bluesky, start=times.iso(times.now() + 3600), until=end, duration="")
    link = ada.page("/jobs/1").find("a", string="Start one like it")
    assert ada.page(link["href"]).select_one("[name=until]")["value"] == end.removesuffix("Z")


def test_a_job_whose_timer_is_lost_is_started_all_the_same(tmp_path, url, bluesky):
    ada = Operator(url, "ada")
    ada.start(bluesky, mode="search", start=times.iso(times.now() + 3600))
    stored(tmp_path, "UPDATE jobs SET next_at = next_at - 3601")
    ada.wait_for(1, "Finished")
    assert bluesky.requests


def test_a_schedule_starts_runs_survives_a_restart_and_tells_of_those_it_missed(tmp_path, bluesky):
    add_operators(tmp_path, "ada")
    bluesky.posts.append(skeet("#ferry one"))
    with no_run_left(tmp_path):
        with console(tmp_path) as url:
            ada, start = Operator(url, "ada"), times.now() + 3
            ada.start(bluesky, mode="search", every="3600", start=times.iso(start))
            assert words(ada.page().select_one(".state")) == "Scheduled"
            until(lambda: bluesky.requests)
            assert time.time() >= start
            ada.wait_for(1, "Scheduled")
        assert stored(tmp_path, "SELECT next_at FROM jobs") == [(start + 3600,)]
        stored(tmp_path, "UPDATE jobs SET next_at = next_at - 3 * 3600")
        bluesky.posts.append(skeet("#ferry two"))
        with console(tmp_path) as ada.url:
            runs = ada.wait_for(1, "Scheduled").select(".run .quiet > b")
            assert [words(each) for each in runs] == ["Finished", "Missed", "Finished"]
            ada.submit("/jobs/1/stop")
            assert stored(tmp_path, "SELECT next_at FROM jobs") == [(None,)]
    assert texts(tmp_path) == ["#ferry one", "#ferry two"]
