"""asv's own pages still work beside ours. Their CDN addresses are answered from npm's copies."""

import re

import pytest
from playwright.sync_api import expect

from tests.pixtrack.site.browsing import npm_file
from tests.pixtrack.support.archive import Archive

COPIES = {
    r"code\.jquery\.com/jquery-3\.3\.1\.min\.js": "jquery/dist/jquery.min.js",
    r"flot/0\.8\.3/(.+)\.min\.js": r"flot/\1.js",
    r"stupidtable\.min\.js": "stupid-table-plugin/stupidtable.min.js",
    r"blueimp-md5/2\.19\.0/(.+)": r"blueimp-md5/\1",
    r"cdn\.jsdelivr\.net/npm/([\w-]+)@[\d.]+/(.+)": r"\1/\2",
}


def answer(route):
    (path,) = (found.expand(copy) for url, copy in COPIES.items() if (found := re.search(url, route.request.url)))
    route.fulfill(path=npm_file(path), headers={"Access-Control-Allow-Origin": "*"})


@pytest.fixture
def stock(page, sample, served):
    """The address of a second project on the server. asv's pages would run the sample's markup."""
    npm_file("jquery")
    project = Archive(sample.root / "html" / "plain")
    project.benchmark("suite.time_work", {"n": [1, 2]})
    for number, commit in enumerate(project.commits([f"Change {n}" for n in range(12)])):
        project.result(commit, {"suite.time_work": [1, 1 + (number >= 6)]})
    project.publish()
    # npm has two of the libraries in another build than the CDN's, which their integrity hashes would refuse.
    index = project.html / "asv.html"
    index.write_text(re.sub(r'((?:flot/|stupidtable/)[^"]+") integrity="[^"]+"', r"\1", index.read_text()))
    page.route(re.compile("^https://"), answer)
    return f"{served}/plain/html"


def test_the_grid_the_list_the_regressions_and_a_graph(page, stock):
    page.goto(f"{stock}/index.html")
    page.get_by_role("link", name="asv's own pages").click()
    expect(page.locator("#summarygrid-display canvas").first).to_be_visible()
    page.get_by_role("link", name="Benchmark list").click()
    expect(page.locator("#summarylist-body")).to_contain_text("+100.0%")

    page.goto(f"{stock}/index.html#/regressions")  # an old bookmark
    expect(page.locator("#regressions-body")).to_contain_text("2.00x")
    page.locator("#regressions-body").get_by_role("link", name="suite.time_work").first.click()
    expect(page.locator("#main-graph canvas").first).to_be_visible()
