from html.parser import HTMLParser

import pandas as pd

from bitquorum.report.pages import write_page
from tests.conftest import SMALL, SMALL_ARGUMENTS, trained_build

LABEL = '<script src="x.js">&amp;</script>'


class Page(HTMLParser):
    """A page's text, which must need no other file."""

    def __init__(self, path):
        super().__init__()
        self.text, self.images = "", 0
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "link", "iframe")
        assert all(value.startswith("data:image/png") for name, value in attributes if name in ("src", "href"))
        self.images += tag == "img"

    def handle_data(self, data):
        self.text += data


def test_a_builds_page_stands_alone_keeps_labels_as_text_and_claims_no_more_than_was_checked(wine_csv, tmp_path):
    pd.read_csv(wine_csv).replace({"grape": {"barolo": LABEL}}).to_csv(tmp_path / "secret-name.csv", index=False)
    build = trained_build(tmp_path / "secret-name.csv", tmp_path / "out", SMALL)
    write_page(build)
    page = Page(build.path / "report.html")
    assert (page.text.count(LABEL), page.images) == (4, 4)
    assert all(
        words in page.text
        for words in (f"{build.report.accuracy.test:.2%}", "not been co-simulated", "not been routed")
    )
    assert ".csv" not in page.text

    trained_build(tmp_path / "secret-name.csv", build.path, SMALL | {"seed": 3})
    assert not (build.path / "report.html").exists()


def test_a_regressions_page_shows_its_bands(curve_csv, tmp_path):
    write_page(trained_build(curve_csv, tmp_path, SMALL))
    page = Page(tmp_path / "report.html")
    assert (page.images, "Bands" in page.text, "Confusion" in page.text) == (5, True, False)


def test_compare_and_sweep_write_pages(cli, build, wine_csv, tmp_path):
    cli("compare", build.path.rename(tmp_path / "<i>name"))
    assert "<i>name" in Page(tmp_path / "build" / "comparison" / "compare.html").text
    cli("sweep", wine_csv, *SMALL_ARGUMENTS, "--vary", "stream.source=lfsr,<b>")
    page = Page(tmp_path / "build" / "wine-sweep" / "sweep.html")
    assert (page.images, "cannot be '<b>'" in page.text) == (2, True)
