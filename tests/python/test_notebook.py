"""The example notebook in a real kernel, and what `show` puts in a cell."""

import html
import os
import re
import urllib.parse
import urllib.request

import pytest

import carom


def policy_of(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as reply:
        return reply.headers["Content-Security-Policy"]


def test_only_the_shown_address_may_be_framed(server):
    name = "a.b"
    view = server.create(name).show(height=300)
    assert (
        html.unescape(re.fullmatch(r'<iframe src="([^"<]*)"[^<]*300px[^<]*</iframe>', view._repr_html_())[1])
        == view.url
    )
    assert urllib.parse.parse_qs(urllib.parse.urlsplit(view.url).query)["session"] == [name]
    assert "frame-ancestors" not in policy_of(view.url) and "default-src 'none'" in policy_of(view.url)
    for other in (view.url[:-1], view.url.split("frame=")[0] + "frame=", view.url.split("?")[0]):
        assert "frame-ancestors 'none'" in policy_of(other)
    with carom.local() as another:
        assert another.create(name).show().url.split("frame=")[1] != view.url.split("frame=")[1]


def test_a_proxy_may_stand_in_front(server):
    s = server.create("s")
    assert s.show(url="https://example.com/carom/").url.startswith("https://example.com/carom/?session=s&")
    assert "<b>" not in s.show(url='https://example.com/"><b>')._repr_html_()
    with pytest.raises(carom.InvalidArgument, match=r"^url: "):
        s.show(url="javascript:alert(1)")


def test_the_notebook_runs(root, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(root / "examples/notebook.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    client = nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})
    client.execute(env=os.environ | {"IPYTHONDIR": str(tmp_path / "ipython")})
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = "".join(each.get("text/html", "") for each in shown)
    assert pages.count("<iframe") == 1 and "<table>" in pages
    assert any("paused at tick 0 (0 s), 300 particles" in each.get("text/plain", "") for each in shown)
    assert any("image/png" in each for each in shown)
    assert (tmp_path / "tray.xyz").read_text().count("Lattice") == 13
