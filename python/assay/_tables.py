"""Results as tables, for a terminal and for a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

MOST_ROWS = 50


@dataclass
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    total: int
    note: str = ""

    def _footer(self) -> list[str]:
        left_out = [f"... of {self.total:,} rows"] if self.total > len(self.rows) else []
        return left_out + ([self.note] if self.note else [])

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = ["    ".join(map(str.ljust, row, widths)).rstrip() for row in (self.header, *self.rows)]
        return "\n".join(lines + self._footer())

    def html(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}><code>{escape(cell)}</code></{tag}>" for cell in cells) + "</tr>"

        body = "".join(line("td", row) for row in self.rows)
        footer = "".join(f"<p><code>{escape(text)}</code></p>" for text in self._footer())
        return f"<table><thead>{line('th', self.header)}</thead><tbody>{body}</tbody></table>{footer}"


class Tabular:
    def _table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()
