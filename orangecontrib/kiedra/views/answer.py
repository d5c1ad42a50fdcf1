"""The findings as the simple HTML that a widget and Orange's report can show."""

from html import escape

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.summary import summarise
from orangecontrib.kiedra.views.tables import (
    TextTable,
    comparison_table,
    effect_table,
    performance_table,
)


def findings_html(findings: Findings) -> str:
    headline, *others = map(escape, summarise(findings))
    parts = [f"<p><b>{headline}</b></p>", *(f"<p>{sentence}</p>" for sentence in others)]
    for title, tables in {
        "Effects": [effect_table(findings)],
        "Performance": [performance_table(findings), comparison_table(findings)],
    }.items():
        if shown := [_html(table) for table in tables if table.rows]:
            parts += [f"<h4>{title}</h4>", *shown]
    if findings.notes:
        parts += ["<h4>Notes</h4><ul>", *(f"<li>{escape(x)}</li>" for x in findings.notes), "</ul>"]
    return "".join(parts)


def _html(table: TextTable) -> str:
    header = "".join(f"<th align='left'>{escape(cell)}</th>" for cell in table.header)
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in table.rows)
    body = "".join(f"<tr>{cells}</tr>" for cells in (header, *rows))
    caption = f"<p><i>{escape(table.caption)}</i></p>"
    return f"<table cellspacing='0' cellpadding='4'>{body}</table>{caption}"
