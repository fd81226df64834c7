"""Telling data files, and reports made from them, from a model's code and weights."""

import re
import tarfile
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

_CODE = re.compile(r"\.(pyi?|toml|lock|in|c|cc|cpp|cu|h|hpp|rs|r|jl|sh)$", re.I)
_TABLES = "csv|tsv|tsf|arff|parquet|pq|arrow|feather|orc|avro|jsonl|ndjson|xls[xm]?|ods"
_CAPTURES = "db|duckdb|sqlite3?|rrd|pcap(ng)?|log"
_REPORTS = "html?|ipynb|pdf|svg"
# An ending also counts before another one, as in traffic.csv.gz and traffic.csv~.
_DATA = re.compile(
    rf"\.({_TABLES}|{_CAPTURES}|{_REPORTS})\b|\.(txt|dat)\.(gz|bz2|xz|zip|zst)$", re.I
)
_DATA_OR_WEIGHTS = re.compile(r"\.(np[yz]|h(df)?5|pkl|pickle|joblib|mat|nc|json|xml)\b", re.I)
_TAR = re.compile(r"\.(tar(\.\w+)?|tgz)$", re.I)
_SIGNATURES = (b"PAR1", b"ARROW1", b"SQLite format 3")
_NUMBER = re.compile(r'\s*"?[-+]?[\d.,]*\d([eE][-+]?\d+)?"?\s*')
_HEAD_BYTES = 1 << 18
_LEAST_ROWS = 10


def is_data_file(path: Path) -> bool:
    """Whether a file's name, its content or a name in its archive shows that it holds data.

    Arrays and pickles do not count, since weights are kept in those too.
    """
    if _CODE.search(path.name) or not path.is_file():
        return False
    if _DATA.search(path.name) or _DATA.search(path.resolve().name):
        return True
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(_SIGNATURES) or _is_table(head):
        return True
    return any(_DATA.search(name) and not _CODE.search(name) for name in _archived_names(path))


def may_hold_data(name: str) -> bool:
    """Whether a file's form serves for data as well as for weights, so only its author can tell."""
    return bool(_DATA_OR_WEIGHTS.search(name))


def _is_table(head: bytes) -> bool:
    """Whether text is a JSON list of records, or mostly rows of one width that hold a number."""
    utf_16 = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = head.decode("utf-16" if utf_16 else "utf-8-sig", errors="replace").lstrip()
    if "\0" in text:
        return False
    if re.match(r"\[\s*\{", text):
        return text.count("{") >= _LEAST_ROWS
    if text.startswith(("{", "[")):
        return False
    lines = [line.strip() for line in text.splitlines()[:200] if line.strip()]
    for separator in (",", ";", "\t", "|", None):
        rows = (line.split(separator) for line in lines)
        widths = Counter(len(row) for row in rows if any(map(_NUMBER.fullmatch, row)))
        if max(widths.values(), default=0) >= max(_LEAST_ROWS, 0.8 * len(lines)):
            return True
    return False


def _archived_names(path: Path) -> list[str]:
    """The names in a zip or tar file. Some weights only borrow such an ending."""
    with suppress(zipfile.BadZipFile, tarfile.TarError, EOFError):
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as zipped:
                return zipped.namelist()
        if _TAR.search(path.name):
            with tarfile.open(path) as tarred:
                return tarred.getnames()
    return []
