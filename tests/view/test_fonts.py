"""Labels in letters that DejaVu Sans lacks. Matplotlib's own STIX fonts have the ones used here."""

import warnings

import pytest

from lifelab import named, render
from lifelab._view import fonts

A, B = "\N{MATHEMATICAL FRAKTUR CAPITAL A}", "\N{MATHEMATICAL FRAKTUR CAPITAL B}"


def labelled(label, kind):
    return bytes(render(named("glider"), labels=label, format=kind))


def test_the_usual_font_serves_where_it_can():
    assert fonts.font_for("t = 0") == fonts.font_for("θ = ж") == fonts.USUAL_FONT
    assert fonts.font_for(A) != fonts.USUAL_FONT


@pytest.mark.parametrize("kind", ["png", "pdf"])
def test_another_font_draws_the_letters_that_it_lacks(kind):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert labelled(A, kind) != labelled(B, kind)  # Two boxes would be alike.


def test_a_letter_of_no_font_gets_a_warning_unless_the_reader_draws_it(monkeypatch, tmp_path):
    monkeypatch.setattr(fonts, "_installed", lambda: [tmp_path / "gone.ttf"])
    with pytest.warns(UserWarning, match="no installed font has '世代'"):
        labelled("世代 1", "png")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert "世代 1" in labelled("世代 1", "svg").decode()
