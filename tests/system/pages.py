"""Reads the data out of the HTML pages that mdctrig writes."""

import json
import re
from pathlib import Path


def page_data(path):
    html = Path(path).read_text()
    assert "Chart.js" in html
    assert not re.search(r"<(script|link|img)[^>]* (src|href)=", html)
    return json.loads(
        re.search(r'<script type="application/json" id="data">(.*?)</script>', html, re.DOTALL)[1]
    )


def series(page, title):
    """The points of a plot's series, by name: each is x, y, the error of y and a note."""
    (plot,) = (plot for plot in page["plots"] if plot["title"] == title)
    return {one["name"]: one["points"] for one in plot["series"]}
