"""Text and tables by which objects describe themselves."""

from __future__ import annotations

import html
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def html_table(caption: str, heading: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Notebooks would typeset what stands between two dollar signs, were it not for the classes."""

    def line(tag: str, cells: Iterable[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(caption)}</p>'
        f"<table><thead>{line('th', heading)}</thead><tbody>{body}</tbody></table></div>"
    )
