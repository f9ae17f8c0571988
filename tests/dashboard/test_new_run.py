"""The form of New run. No worker starts: its lock is held."""

import shlex

import numpy as np
import pandas as pd
import pytest

import layerscope as ls
from layerscope.jobs.queue import Job, Queue
from layerscope.jobs.requests import Profile, States
from layerscope.results.profile import stored
from layerscope.store.files import locked
from layerscope.store.workspace import Workspace
from tests.support import corpus
from tests.support.pages import checked, messages, press, text, visit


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


def form(**draft):
    return visit("new_run", {"origin": "Path"} | draft)


@pytest.mark.parametrize("task", [Profile, States])
def test_every_option_has_a_control_and_none_is_sent_unasked(task, tiny, files, queue):
    app = form(task=task.title, path=str(files / "toy.csv"), model=tiny("bert"))
    drawn = {key.removeprefix("draft:") for e in app.main if (key := getattr(e, "key", None))}
    absent = set(task.takes.names()) - drawn
    unfitting = {"label"} if task is States else {"language", "spacy", "tags_from", "max_words"}
    assert absent == {"workspace", "trust_remote_code"} | unfitting
    press(app, "Start")
    suggested = {"layer": 2} if task is States else {}  # of 3
    assert queue.jobs()[0].request == task(tiny("bert"), str(files / "toy.csv"), options=suggested)


def test_the_form_lasts_through_a_visit_and_its_job_has_the_name(tiny, files, queue):
    app = form(path=str(files / "toy.csv"), model=tiny("bert"))
    options = {"k": 7, "pool": "cls", "kept_fraction": 0.8, "dedupe": False, "name": "Seven"}
    fill(app, **options)
    app.switch_page("pages/home.py").run().switch_page("pages/new_run.py").run()
    assert "240 items" in text(app) and "-k 7 --no-dedupe" in app.code[0].value
    press(app, "Start")
    assert [job.request.options for job in queue.jobs()] == [options]
    assert "Seven · queued" in text(app) and [each.label for each in app.button] == ["Cancel"]


def test_a_failed_job_is_edited_and_sent_again(tiny, files, queue, tmp_path):
    (held := tmp_path / "held.txt").write_text(
        "No one has said this before.\nNor has one said that."
    )
    options = {"epochs": 2, "kappa": 900.0, "layer": 1, "validation": [str(held)]}
    failed = Job("old", States(tiny("bert"), str(files / "toy.conllu"), options=options))
    queue.submit(failed)
    with queue.editing(failed.id) as job:
        job.state, job.message = "failed", "Training diverged. Use a lower --kappa."
    home = visit("home")
    assert "“Kappa”" in messages(home) and "--" not in messages(home)
    app = checked(press(home, "Edit").switch_page("pages/new_run.py").run())
    press(fill(app, kappa=9.0), "Start")
    (job,) = queue.jobs()
    assert (job.state, job.request.options) == ("queued", options | {"kappa": 9.0})


def test_it_asks_three_things_and_forgets_what_was_said_of_other_data(tiny, files, tmp_path):
    app = form(path=str(files / "toy.csv"), model=tiny("bert"), name="Toys", label="opener", k=7)
    folded = {getattr(each, "key", None) for each in app.expander[-1]}
    asked = {getattr(each, "key", None) for each in app.main} - folded
    assert {key for key in asked if key and key.startswith("draft:")} == {
        f"draft:{name}" for name in ("origin", "path", "model", "task", "unit")
    }
    assert "'opener'" in text(app)
    table = pd.read_csv(files / "toy.csv").rename(columns={"label": "tone"})[["text", "tone"]]
    table.to_csv(other := tmp_path / "other.csv", index=False)
    fill(app, path=str(other))
    assert app.code[0].value == f"layerscope profile {tiny('bert')} {other} -k 7"
    assert "'tone'" in text(app)


def test_a_column_of_other_data_is_not_sent(tiny, files):
    app = form(path=str(files / "toy.csv"), model=tiny("bert"), label="gone", exclude_same="gone")
    assert app.code[0].value == f"layerscope profile {tiny('bert')} {files / 'toy.csv'}"


@pytest.mark.parametrize(
    ("family", "lines", "draft", "said"),
    [
        ("bert", 12, {}, " 20"),
        ("bert", 30, {"k": 40}, "“Neighbours (k)” is 40"),
        ("bert", 5, {"task": States.title}, " 10"),
        ("esm2", 30, {}, "protein"),
        ("bert", 30, {"vary": ["k"], "each k": ["two"]}, "“Neighbours (k)” is"),
    ],
)
def test_what_cannot_work_is_refused_before_the_job(
    tiny, tmp_path, queue, family, lines, draft, said
):
    (tmp_path / "few.txt").write_text("\n".join(corpus.sentences(lines)))
    app = press(form(path=str(tmp_path / "few.txt"), model=tiny(family), **draft), "Start")
    assert said in messages(app) and "--" not in messages(app) and not queue.jobs()


def test_a_series_is_made_as_its_command_would_make_it(tiny, files, queue, workspace, cli):
    app = form(path=str(files / "toy.csv"), model=tiny("bert"), models=[tiny("gpt2")], limit=30)
    fill(app, vary=["shuffle"])
    assert "last of 4 runs" in text(app)
    press(app, "Start")
    (job,) = queue.jobs()
    series = ls.load(job.request.execute(workspace).run)
    assert [each["shuffle"] for each in series.varied] == [False, True] * 2
    assert cli(*shlex.split(job.request.command())[1:], "--json").json["series"] == series.id

    queue.cancel(job.id)
    edited = checked(press(visit("home"), "Edit").switch_page("pages/new_run.py").run())
    assert edited.code[0].value == job.request.command()


def test_no_series_can_ask_for_remote_code():
    with pytest.raises(ls.InputError, match="remote code"):
        Profile("minilm", "sotu", options={"each": {"trust-remote-code": [True]}})


def test_words_offer_their_tags_as_labels(tiny, files, queue):
    app = fill(form(path=str(files / "toy.conllu"), model=tiny("bert")), unit="word")
    press(fill(app, label="deprel", exclude_same="word", limit=50), "Start")
    assert "50 words" in text(app)
    chosen = {"unit": "word", "label": "deprel", "exclude_same": "word", "limit": 50}
    assert queue.jobs()[0].request.options == chosen


def test_a_further_file_is_offered_as_tags(tiny, files, tmp_path, queue):
    records = enumerate(corpus.proteins(60))
    (tags := tmp_path / "toy.ss3.fa").write_text(
        "".join(f">d{n}\n{'H' * len(s)}\n" for n, s in records)
    )
    app = form(
        task=States.title, path=str(files / "toy.fa"), model=tiny("esm2"), further=[str(tags)]
    )
    assert control(app, "tags_from").options == ["ss3=toy.ss3.fa"]
    assert "ss3 (1 values)" in text(fill(app, tags_from=[f"ss3={tags}"]))


def test_vectors_need_no_model(tmp_path, queue, workspace):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).normal(size=(2, 30, 4)))
    (tmp_path / "x.csv").write_text("side,other\n" + "left,a\nright,a\n" * 15)
    app = form(path=str(tmp_path / "x.npy"), further=[str(tmp_path / "x.csv")])
    press(fill(app, items=str(tmp_path / "x.csv"), label="side"), "Start")
    run = ls.load(queue.jobs()[0].request.execute(workspace).run)
    assert (stored.layers(run), run.record.data.items, run.record.label) == ([0, 1], 30, "side")


def test_a_table_gives_its_vector_column_on_request(tmp_path, queue, workspace):
    vectors = np.random.default_rng(0).normal(size=(30, 4))
    table = pd.DataFrame({"text": corpus.sentences(30), "embedding": list(vectors)})
    table.to_parquet(tmp_path / "x.parquet")
    press(fill(form(path=str(tmp_path / "x.parquet")), keys="embedding"), "Start")
    run = ls.load(queue.jobs()[0].request.execute(workspace).run)
    assert run.embeddings(0) == pytest.approx(vectors)
