"""Home and New run."""

from streamlit import config

from layerscope.jobs.queue import Queue
from layerscope.store.workspace import Workspace
from tests.support.pages import checked, messages, visit


def test_a_damaged_run_is_named(runs):
    (runs["gpt2"].folder.path / "cka.parquet").unlink()
    assert f"{runs['gpt2'].id} is damaged" in messages(visit("home"))


def test_off_loopback_nothing_can_be_changed(runs, monkeypatch):
    config.set_option("server.address", "0.0.0.0")  # a setting only: AppTest opens no socket
    form = visit("new_run")
    assert "read-only" in messages(form) and not form.text_input
    home = visit("home")
    checked(home.button(f"manage:{runs['bert'].id}").click().run())
    assert not {"Delete", "Rename", "Import"} & {button.label for button in home.button}
    assert Queue(Workspace.locate()).jobs() == []
    monkeypatch.setenv("LAYERSCOPE_ALLOW_WRITES", "1")
    assert "read-only" not in messages(visit("new_run"))
