"""The web viewer, within a notebook."""

from __future__ import annotations

import html
import sys
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from carom import arrays, errors
from carom.endpoint import checked_token
from carom.transport import Transport
from carom.v1 import sessions_pb2


class View:
    """A session's page, which a notebook shows in a frame. Elsewhere, open its `url` in a browser."""

    def __init__(self, url: str, height: int) -> None:
        self.url = url
        self._height = height
        self._shown_in_cell: int | None = None

    def display(self) -> bool:
        """Shows it in the cell that is running. Returns False outside a notebook."""
        shell = _notebook_shell()
        if shell is not None and self._shown_in_cell != shell.execution_count:
            self._shown_in_cell = shell.execution_count
            shell.display_pub.publish({"text/html": self._repr_html_(), "text/plain": repr(self)})
        return shell is not None

    def _ipython_display_(self) -> None:
        """A cell that ends in `show()` has shown it already."""
        if not self.display():
            print(repr(self))

    def _repr_html_(self) -> str:
        return (
            f'<iframe src="{html.escape(self.url)}" title="Carom" referrerpolicy="no-referrer" '
            f'allow="fullscreen" style="width: 100%; height: {self._height}px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<carom.View at {self.url}>"


def view(transport: Transport, session: str, height: int, url: str | None, token: str | None) -> View:
    """The connection's own token never goes into a page, since notebooks are saved and passed on."""
    height = arrays.count("height", height, least=1)
    page = transport.call("Sessions/GetViewerPage", sessions_pb2.GetViewerPageRequest(session=session))
    if url is None:
        url = f"{'https' if page.tls else 'http'}://{transport.address.rpartition(':')[0]}:{page.port}"
    parts = urlsplit(url) if isinstance(url, str) else None
    if (
        parts is None
        or parts.scheme not in ("http", "https")
        or not parts.netloc
        or parts.query
        or parts.fragment
    ):
        raise errors.InvalidArgument(f"url: must be such as https://example.com/carom, not {url!r}")
    process = getattr(transport, "process", None)
    if token is None and process is not None:
        token = process.viewer_token(session)
    query = urlencode({"session": session, "frame": page.frame_key}, quote_via=quote)
    fragment = f"#token={quote(checked_token(token))}" if token else ""
    return View(f"{url.rstrip('/')}/?{query}{fragment}", height)


def _notebook_shell() -> Any:
    """IPython's shell, if this is a notebook's kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None
