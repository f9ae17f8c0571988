"""The form of New run. No worker starts: its lock is held."""

import html
from dataclasses import fields

import pytest

from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Profile, States
from layerscope.store.files import locked
from layerscope.store.workspace import Workspace
from pages.widgets.controls import reworded
from tests.support.pages import checked, messages, visit


@pytest.fixture(autouse=True)
def queue(workspace):
    queue = Queue(Workspace.locate())
    with locked(queue.worker_lock):
        yield queue


def control(app, name):
    return next(each for each in app.main if getattr(each, "key", None) == f"draft:{name}")


def fill(app, **values):
    for name, value in values.items():
        checked(control(app, name).set_value(value).run())
    return app


def press(app, label):
    return checked(next(each for each in app.button if each.label == label).click().run())


def form(**draft):
    app = visit("home")
    app.session_state["draft"] = {"origin": "Path"} | draft
    return checked(app.switch_page("pages/new_run.py").run())


def text(app):
    return html.unescape(" ".join(each.proto.body for each in app.get("html")))


@pytest.mark.parametrize("task", [Profile, States])
def test_every_option_has_a_control_and_none_is_sent_unasked(task, tiny, files, queue):
    app = form(task=task.title, path=str(files / "toy.csv"), model=tiny("bert"))
    drawn = {key.removeprefix("draft:") for e in app.main if (key := getattr(e, "key", None))}
    absent = {each.name for each in fields(task.takes)} - drawn
    assert absent == {"workspace", "trust_remote_code"} | ({"label"} if task is States else set())
    press(app, "Start")
    assert queue.jobs()[0].request == task(tiny("bert"), str(files / "toy.csv"))


def test_the_form_lasts_through_a_visit_and_its_job_has_the_name(tiny, files, queue):
    app = form(path=str(files / "toy.csv"), model=tiny("bert"))
    options = {"k": 7, "pool": "cls", "kept_fraction": 0.8, "dedupe": True, "name": "Seven"}
    fill(app, **options)
    app.switch_page("pages/home.py").run().switch_page("pages/new_run.py").run()
    assert "240 items of kind text" in text(app) and "-k 7" in app.code[0].value
    press(app, "Start")
    assert [job.request.options for job in queue.jobs()] == [options]
    assert "Seven · queued" in text(app) and [each.label for each in app.button] == ["Cancel"]


def test_a_failed_job_is_edited_and_sent_again(tiny, files, queue):
    options = {"epochs": 2, "kappa": 900.0, "validation": [str(files / "toy.conllu")]}
    failed = Job("old", States(tiny("bert"), str(files / "toy.conllu"), options=options))
    queue.submit(failed)
    with queue.editing(failed.id) as job:
        job.state, job.message = "failed", "Training diverged. Use a lower --kappa."
    home = visit("home")
    assert messages(home) == "Training diverged. Use a lower “Kappa”."
    app = checked(press(home, "Edit").switch_page("pages/new_run.py").run())
    press(fill(app, kappa=9.0), "Start")
    (job,) = queue.jobs()
    assert (job.state, job.request.options) == ("queued", options | {"kappa": 9.0})


def test_a_column_of_other_data_is_not_sent(tiny, files):
    app = form(path=str(files / "toy.csv"), model=tiny("bert"), label="gone", exclude_same="gone")
    assert app.code[0].value == f"layerscope profile {tiny('bert')} {files / 'toy.csv'}"


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Use --limit, --dtype bf16 or less.", "Use “Random sample”, “Precision: bf16” or less."),
        ("-k is 30. Use a smaller -k.", "“Neighbours (k)” is 30. Use a smaller “Neighbours (k)”."),
        ("If so, pass --kind protein.", "If so, use “Kind: protein”."),
        ("Drop --layer or --control.", "Clear “Layer” or “Control”."),
        ("Use --states 40 (at most 90).", "Use “States: 40” (at most 90)."),
        ("Use another --workspace.", "Use another --workspace (on the command line)."),
        (
            "An item's '--label' is odd; see --text.",
            "An item's '--label' is odd; see “Column of items”.",
        ),
        ("Run `layerscope cache --prune`.", None),
        ("Compute it with: layerscope profile a b --limit 9", None),
        ("The top-k of models--org--name.", None),
    ],
)
def test_messages_name_controls(message, shown):
    assert reworded(message) == (shown or message)
