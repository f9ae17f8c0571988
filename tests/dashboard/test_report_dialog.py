"""Home offers a report with or without the text, and says which."""

from html import unescape

from layerscope.results.share.report import contents
from tests.support import planted
from tests.support.pages import checked, messages, press, visit


def test_the_dialog_says_what_the_file_will_hold():
    run = planted.run(planted.tokens(40))
    slim, whole = (contents([run], with_text=choice) for choice in (False, True))
    app = press(visit("home"), "Report")
    assert slim != whole and slim in unescape(messages(app))
    assert whole in unescape(messages(checked(app.checkbox[0].check().run())))
