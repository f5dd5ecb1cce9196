"""What the browser tests share."""

from pathlib import Path

from tests.tools import lacking

PHONE = {"width": 360, "height": 740}


def npm_file(name):
    path = Path(__file__).parent / "cdn" / "node_modules" / name
    if not path.exists():
        lacking(f"npm's {name} is missing; `make test-all` installs it")
    return path


def drawn(page):
    """Waits until the benchmark page has caught up with its address."""
    page.wait_for_selector(".plot svg")
    page.evaluate("async () => { await new Promise(requestAnimationFrame); await drawing; await drawing; }")


def traces(page, role="line", chart=0):
    """What Plotly has drawn."""
    drawn(page)
    return (
        page.locator(".plot").nth(chart).evaluate("(plot, role) => plot.data.filter((t) => t.meta.role === role)", role)
    )


def chip(page, group, name):
    return page.get_by_role("group", name=group, exact=True).get_by_role("button", name=name, exact=True)


def pick(page, side, words):
    """A commit on the compare page."""
    page.get_by_role("combobox", name=side, exact=True).fill(words)
    page.keyboard.press("Enter")
