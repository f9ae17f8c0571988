"""The dashboard's entry: `streamlit run app.py`."""

from pages.widgets import shell

shell.navigation().run()
