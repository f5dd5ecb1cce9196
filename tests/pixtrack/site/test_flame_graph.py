"""The page of `pixtrack explain --html`."""

from dataclasses import replace

from pixtrack.report import explain_html
from tests.pixtrack.support.explanations import explanation

HOSTILE = '</script><a href="x">f</a><img src=x onerror="window.injected=1">'


def test_the_flame_graph_is_drawn_offline_and_names_stay_text(page, tmp_path):
    root, grown, same = explanation().calls
    found = explanation(name=HOSTILE, notes=(HOSTILE,), calls=(root, grown, replace(same, function=HOSTILE)))
    (tmp_path / "page.html").write_text(explain_html.render({"Base": HOSTILE}, [found]), encoding="utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    whole, box = (page.locator("g.slice", has_text=name).locator("path") for name in (root.function, "parse"))
    assert round(box.bounding_box()["width"] / whole.bounding_box()["width"], 2) == 0.4
    assert "fill: rgb(255, 138, 61)" in box.get_attribute("style")
    assert page.locator("g.slice", has_text=HOSTILE).count() == 1
    assert page.locator("a, img").count() == 0
