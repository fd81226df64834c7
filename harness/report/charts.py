"""The charts, as Vega-Lite specifications. The page and the exported figures draw the same ones.

Names are only ever data: none becomes a field name or a part of an expression.
"""

from typing import Any

Spec = dict[str, Any]
Rows = list[dict[str, Any]]

_INK, _BLUE, _GREY, _ORANGE = "#1f2933", "#2563a8", "#8a94a0", "#d9730d"
_PALETTE = (
    *("#2563a8", "#e8781a", "#2e9150", "#d1393e", "#8661b8", "#8c564b", "#d667b0", "#17a2b8"),
    *("#a3a41e", "#7f7f7f", "#7fb2e5", "#f5b971", "#8ccf8c", "#f29a9a", "#c0a8dc", "#c49c94"),
)
# An axis' own format would give all its labels one prefix, so that 100 reads 0M.
_OWN_UNIT = "datum.label && format(datum.value, datum.value < 1e4 ? '.3~r' : '~s')"
_CONFIG = {
    "font": "sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelColor": _INK,
        "labelLimit": 220,
        "gridColor": "#e8ebef",
        "domainColor": _GREY,
    },
    "axisBand": {"ticks": False, "domain": False, "labelPadding": 6},
    "legend": {
        "orient": "bottom",
        "labelFontSize": 12,
        "labelLimit": 220,
        "columns": 3,
        "symbolOpacity": 1,
    },
    "title": {"anchor": "start", "fontSize": 14},
}


def _chart(rows: Rows, height: int, shared: Spec, *layers: Spec) -> Spec:
    return {
        "data": {"values": rows},
        "width": 680,
        "height": height,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "encoding": shared,
        "layer": list(layers),
        "config": _CONFIG,
    }


def _layer(mark: Spec, only: str | None = None, **encoding: Any) -> Spec:
    layer = {"mark": mark, "encoding": encoding}
    return layer | {"transform": [{"filter": f"isValid(datum.{only})"}]} if only else layer


def _number(field: str, title: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **more}


def _names(field: str, rows: Rows, **more: Any) -> Spec:
    """An axis of names, in the order of the rows."""
    domain = list(dict.fromkeys(row[field] for row in rows))
    return {"field": field, "type": "nominal", "title": None, "scale": {"domain": domain}, **more}


def _height(rows: Rows, each: int) -> int:
    return each * len({row["model"] for row in rows})


def _tooltip(*numbers: str) -> list[Spec]:
    return [{"field": "model"}, *(_number(name, name, format=".3~g") for name in numbers)]


def _rank_axis(field: str, entries: int, **scale: Any) -> Spec:
    scale = {"domain": [1, max(entries, 2)], "nice": False, "padding": 8} | scale
    ticks = list(range(1, entries + 1, 1 + entries // 16))
    axis = {"values": ticks, "format": "d"}
    return _number(field, "average rank (1 is best)", scale=scale, axis=axis)


def colours(names: list[str]) -> list[str]:
    return [_PALETTE[index % len(_PALETTE)] for index in range(len(names))]


def _by_entry(names: list[str]) -> Spec:
    scale = {"domain": names, "range": colours(names)}
    return {"field": "model", "type": "nominal", "title": None, "scale": scale}


def intervals(rows: Rows) -> Spec:
    """Rows of model, rank, low and high."""
    return _chart(
        rows,
        _height(rows, 22),
        {"y": _names("model", rows), "tooltip": _tooltip("rank", "low", "high")},
        _layer(
            {"type": "rule", "color": _BLUE, "strokeWidth": 2},
            x=_rank_axis("low", len(rows)),
            x2={"field": "high"},
        ),
        _layer(
            {"type": "circle", "color": _BLUE, "size": 70, "opacity": 1},
            x=_rank_axis("rank", len(rows)),
        ),
    )


def heat_map(rows: Rows, number: str, worst: float, best: float, diverging: bool) -> Spec:
    """Rows of model, column and value. Blue is better."""
    shades = ["#f0a35e", "#f7f7f5", "#5b9bd5"] if diverging else ["#f7f9fb", "#5b9bd5"]
    domain = [worst, (worst + best) / 2, best] if diverging else [worst, best]
    scale = {"domain": domain, "range": shades, "clamp": True, "interpolate": "rgb"}
    columns = len({row["column"] for row in rows})
    axis: Spec = {"orient": "top", "labelAngle": 0 if columns <= 5 else -35}
    if columns <= 5 and any(" (" in row["column"] for row in rows):
        # A group's number of series goes under its name, or the labels would run together.
        axis |= {"labelExpr": r"split(replace(datum.label, ' (', '\n('), '\n')", "labelPadding": 20}
    return _chart(
        rows,
        _height(rows, 27),
        {"y": _names("model", rows), "x": _names("column", rows, axis=axis)},
        _layer(
            {"type": "rect", "stroke": "white"}, color=_number("value", scale=scale, legend=None)
        ),
        _layer({"type": "text", "color": _INK}, "value", text=_number("value", format=number)),
    ) | {"usermeta": {"columns": columns}}


def critical_difference(ranks: dict[str, float], groups: list[list[str]], reach: float) -> Spec:
    """`ranks` are best first. A bar spans each group of entries that cannot be told apart."""
    bars = [(ranks[group[0]], ranks[group[-1]]) for group in groups if len(group) > 1]
    rows: Rows = [
        {"model": "critical difference", "start": 1, "reach": min(1 + reach, len(ranks))},
        *({"model": f"tied {n}", "start": a, "end": b} for n, (a, b) in enumerate(bars, 1)),
    ]
    top = rows[min(1, len(rows) - 1)]["model"]
    rows += [{"model": name, "rank": rank, "top": top} for name, rank in ranks.items()]
    start, rank = (_rank_axis(field, len(ranks), padding=36) for field in ("start", "rank"))
    bar = {"type": "rule", "strokeWidth": 5, "strokeCap": "round"}
    return _chart(
        rows,
        _height(rows, 20),
        {"y": _names("model", rows) | {"axis": {"ticks": False, "domain": False}}},
        _layer({"type": "rule", "color": "#c3cad2"}, "rank", x=rank, y2={"field": "top"}),
        _layer(bar | {"color": _ORANGE}, "reach", x=start, x2={"field": "reach"}),
        _layer(bar | {"color": _INK}, "end", x=start, x2={"field": "end"}),
        _layer({"type": "circle", "color": _BLUE, "size": 70, "opacity": 1}, "rank", x=rank),
        _layer(
            {"type": "text", "align": "right", "dx": -8},
            "rank",
            x=rank,
            text=_number("rank", format=".2f"),
        ),
    )


def boxes(rows: Rows, title: str, logarithmic: bool) -> Spec:
    """Rows of model, reference, and the percentiles p5, p25, p50, p75 and p95."""
    scale = {"nice": False, "padding": 8, **({"type": "log"} if logarithmic else {"zero": False})}

    def x(field: str) -> Spec:
        return _number(field, title, scale=scale, axis={"format": ".3~g", "labelSeparation": 8})

    colour = {"condition": {"test": "datum.reference", "value": _GREY}, "value": "#5b9bd5"}
    return _chart(
        rows,
        _height(rows, 24),
        {"y": _names("model", rows), "tooltip": _tooltip("p5", "p25", "p50", "p75", "p95")},
        _layer({"type": "rule", "color": _GREY}, x=x("p5"), x2={"field": "p95"}),
        _layer({"type": "bar", "size": 14}, x=x("p25"), x2={"field": "p75"}, color=colour),
        _layer({"type": "tick", "color": _INK, "size": 14, "thickness": 2}, x=x("p50")),
    )


def trade_off(rows: Rows, title: str, entries: int) -> Spec:
    """Rows of model, cost and rank."""
    logarithmic = all(row["cost"] > 0 for row in rows)
    ticks = {} if logarithmic else {"values": [0, *(10**power for power in range(2, 13, 2))]}
    scale = {"type": "log" if logarithmic else "symlog", "nice": False, "padding": 60}
    rank = _rank_axis("rank", entries, reverse=True, padding=20)
    axis = {"labelExpr": _OWN_UNIT, **ticks}
    cost = _number("cost", title, scale=scale, axis=axis | {"labelSeparation": 8})
    return _chart(
        rows,
        320,
        {"x": cost, "y": rank, "tooltip": _tooltip("rank", "cost")},
        _layer({"type": "circle", "color": _BLUE, "size": 80, "opacity": 1}),
        _layer({"type": "text", "align": "left", "dx": 8, "limit": 160}, text={"field": "model"}),
    )


def by_step(rows: Rows, names: list[str]) -> Spec:
    """Rows of model, step and error."""
    step = _number("step", "steps ahead", scale={"nice": False}, axis={"tickMinStep": 1})
    error = _number("error", "mean scaled absolute error", scale={"zero": False})
    return _chart(
        rows,
        300,
        {"x": step, "y": error, "color": _by_entry(names), "tooltip": _tooltip("step", "error")},
        _layer({"type": "line", "strokeWidth": 1.5, "point": len(rows) == len(names)}),
    )


def forecast(rows: Rows, names: list[str]) -> Spec:
    """Rows of kind (origin, truth or forecast), time in milliseconds, model, point, low, high."""
    time = {"field": "time", "type": "temporal", "title": "UTC", "scale": {"type": "utc"}}
    time["axis"] = {"grid": False, "tickCount": 6, "format": "%-d %b %H:%M", "labelSeparation": 8}
    colour = _by_entry(names)

    def y(field: str) -> Spec:
        return _number(field, scale={"zero": False}, axis={"format": "~s", "tickCount": 6})

    def of(kind: str) -> Spec:
        return {"transform": [{"filter": f"datum.kind == '{kind}'"}]}

    line = {"type": "line", "invalid": "break-paths-filter-domains"}
    band = line | {"type": "area", "opacity": 0.16}
    return _chart(
        rows,
        300,
        {"x": time},
        _layer({"type": "rule", "color": "#dde2e8"}) | of("origin"),
        _layer(band, y=y("low"), y2={"field": "high"}, color=colour) | of("forecast"),
        _layer(line | {"color": _INK, "strokeWidth": 1.2}, y=y("point")) | of("truth"),
        _layer(line | {"strokeWidth": 1.6}, y=y("point"), color=colour) | of("forecast"),
    )
