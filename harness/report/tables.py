"""Data frames as text. Names stay text in every format.

A frame's `attrs` may hold a `title` and `notes`, and for the formats that people read:
`in_title` (columns not to show), `number_format`, `formats` and `headers` (by column),
`intervals` (the columns of bounds to show beside a column), and `sections` (a column at whose
changes a rule is drawn).
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import pandas as pd

from harness.progress import encodable, printable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


@dataclass(frozen=True)
class Column:
    name: str
    header: str
    cells: list[str]
    numeric: bool


def render(frame: pd.DataFrame, style: str, encoding: str = "utf-8", terminal: bool = False) -> str:
    """Text that this encoding can hold. Only CSV for no terminal keeps control codes."""
    if style == "table":
        return _table(frame, partial(encodable, encoding=encoding))
    if style == "csv":
        return encodable(_csv(frame, one_line if terminal else str), encoding)
    if style == "json":
        return frame.to_json(orient="records", indent=1, double_precision=15) + "\n"
    return encodable({"markdown": _markdown, "latex": _latex}[style](frame), encoding)


def not_a_formula(text: str) -> str:
    """Keeps a spreadsheet from running a name."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def shown_columns(frame: pd.DataFrame) -> list[Column]:
    """The cells as people read them."""
    attrs, columns = frame.attrs, []
    intervals, values = attrs.get("intervals", {}), frame.to_dict("list")
    hidden = {*attrs.get("in_title", ()), *chain(*intervals.values())}
    for name, kind in frame.dtypes.items():
        if name in hidden:
            continue
        number = attrs.get("formats", {}).get(name, attrs.get("number_format", ".6g"))
        header = one_line(attrs.get("headers", {}).get(name, str(name)))
        cells = [_cell(value, number) for value in values[name]]
        columns.append(Column(str(name), header, cells, kind.kind in "iuf"))
        if name in intervals:
            low, high = ([_cell(v, number) for v in values[bound]] for bound in intervals[name])
            cells = ["-" if a == "-" else f"[{a}, {b}]" for a, b in zip(low, high, strict=True)]
            columns.append(Column(intervals[name][0], "95% interval", cells, True))
    return columns


def _cell(value: object, number: str) -> str:
    if value is None or value is pd.NA or value != value:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return one_line(str(value))
    if number.endswith("%") and 0.99 < value < 1:  # nearly all must not read as all
        return f"{int(value * 1000) / 10}%"
    return format(value, f"z{number}")


def _csv(frame: pd.DataFrame, escape: Callable[[str], str]) -> str:
    def cell(value: object) -> object:
        return escape(not_a_formula(value)) if isinstance(value, str) else value

    safe = frame.copy()
    for name, kind in frame.dtypes.items():
        if kind.kind in "OU":
            safe[name] = pd.Series(map(cell, frame[name].tolist()), frame.index, dtype=object)
    header = [escape(not_a_formula(str(name))) for name in frame.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def _aligned(
    columns: list[Column], escape: Callable[[str], str] = str
) -> tuple[list[str], list[list[str]]]:
    """The header and the rows, with each column's cells of one width."""
    padded = []
    for column in columns:
        cells = [escape(cell) for cell in (column.header, *column.cells)]
        width = max(map(len, cells))
        padded.append([c.rjust(width) if column.numeric else c.ljust(width) for c in cells])
    header, *rows = map(list, zip(*padded, strict=True))
    return header, rows


def _with_rules(frame: pd.DataFrame, lines: Iterable[str], rule: str) -> list[str]:
    ruled = list(lines)
    sections = frame[frame.attrs["sections"]].tolist() if "sections" in frame.attrs else []
    for row, (above, below) in reversed(list(enumerate(pairwise(sections), 1))):
        if above != below:
            ruled.insert(row, rule)
    return ruled


def _captions(frame: pd.DataFrame, escape: Callable[[str], str] = str) -> tuple[str, list[str]]:
    title, notes = frame.attrs.get("title", ""), frame.attrs.get("notes", [])
    return escape(one_line(title)), [escape(one_line(note)) for note in notes]


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part) + "\n"


def _table(frame: pd.DataFrame, escape: Callable[[str], str]) -> str:
    header, rows = _aligned(shown_columns(frame), escape)
    title, notes = _captions(frame, escape)
    lines = ["  ".join(row).rstrip() for row in (header, ["-" * len(c) for c in header], *rows)]
    body = [*lines[:2], *_with_rules(frame, lines[2:], "")]
    return _paragraphs(title, "\n".join(body), "\n".join(notes))


def _markdown(frame: pd.DataFrame) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", text)

    columns = shown_columns(frame)
    (header, rows), (title, notes) = _aligned(columns, escape), _captions(frame, escape)
    rule = [
        "-" * max(len(cell) - 1, 2) + (":" if column.numeric else "-")
        for cell, column in zip(header, columns, strict=True)
    ]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    return _paragraphs(title, "\n".join(lines), "\n".join(f"- {note}" for note in notes))


def _latex(frame: pd.DataFrame) -> str:
    def escape(text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(_LATEX))

    columns = shown_columns(frame)
    (header, rows), (title, notes) = _aligned(columns, escape), _captions(frame, escape)
    lines = [" & ".join(row) + r" \\" for row in (header, *rows)]
    alignment = "".join("r" if column.numeric else "l" for column in columns)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            r"\centering",
            *([rf"\caption{{{title}}}"] if title else []),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", lines[0], r"\midrule"),
            *_with_rules(frame, lines[1:], r"\midrule"),
            *(r"\bottomrule", r"\end{tabular}}"),
            *(rf"\par{{\footnotesize\raggedright {note}\par}}" for note in notes),
            "\\end{table}\n",
        ]
    )
