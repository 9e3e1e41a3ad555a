"""The interactive viewer: one front end and one session, joined by a WebSocket or by a widget."""

from importlib.resources import files


def front_end() -> dict[str, str]:
    """Return the text of each file of the front end, by name."""
    folder = files(__name__) / "static"
    return {file.name: file.read_text("utf-8") for file in folder.iterdir() if file.is_file()}
