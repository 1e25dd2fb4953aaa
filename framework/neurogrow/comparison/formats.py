"""A comparison's summary for people: one table and its caption, as cells, Markdown or LaTeX."""

from __future__ import annotations

import re
from statistics import fmean
from typing import TYPE_CHECKING, Any

from neurogrow.errors import listing
from neurogrow.text import MEASURES, count, format_score, printable

if TYPE_CHECKING:
    from neurogrow.comparison.results import Comparison

LATEX = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "χ": r"$\chi$",
    "²": "$^2$",
}


def cells(comparison: Comparison) -> list[list[str]]:
    """The header, and then a row for each entrant, best first. Sizes and seconds are means over its tables."""
    measure, several = comparison.measure, len(comparison.measures) > 1
    beside = "r2" if comparison.task == "regression" else "accuracy"
    entrants: dict[str, dict[str, Any]] = {name: {} for name in comparison.ranks if several}
    for result in comparison.results:
        entrants.setdefault(result["name"], {})[result["table"]] = result
    sizes = ["neurons", *["patches"] * any(result["patches"] for result in comparison.results), "parameters"]
    titles = ["mean rank", *comparison.measures] if several else [MEASURES[measure], "spread", MEASURES[beside]]
    rows = [["", *titles, *sizes, "seconds"]]
    for name, by_table in entrants.items():
        first, *_ = results = list(by_table.values())
        if several:
            scores = [f"{comparison.ranks[name]:.2f}" if name in comparison.ranks else ""]
            scores += (" ".join(_score(by_table.get(table), own)) for table, own in comparison.measures.items())
        else:
            scores = [*_score(first, measure), format_score(beside, first[beside])]
        row = [f"{name} *" if first["baseline"] else name, *scores]
        if name in comparison.ranks:
            row += ("" if first[key] is None else f"{fmean(each[key] for each in results):,.0f}" for key in sizes)
            row.append(f"{fmean(each['seconds'] for each in results):.2f}")
        rows.append(row + [""] * (len(rows[0]) - len(row)))
    return rows


def _score(result: dict[str, Any] | None, measure: str) -> list[str]:
    """The mean and its spread."""
    if result is None or result["error"]:
        return ["failed"] if result else []
    return [format_score(measure, result[measure]), f"± {format_score(measure, result['spread'])}"]


def caption(comparison: Comparison) -> list[str]:
    """What the figures are, and what may be concluded from them."""
    seeds = f", for each of {comparison.seeds} seeds" if comparison.seeds > 1 else ""
    if len(comparison.measures) == 1:
        rows = count(comparison.rows, "row")
        method = f"Ranked by {MEASURES[comparison.measure]}. "
        method += f"Means over {comparison.folds} folds of {rows}{seeds}; ± one standard deviation."
    else:
        method = f"Mean {ranked_by(comparison)} over {comparison.folds} folds{seeds}; ± one standard deviation. "
        method += "Rank 1 is the best. Sizes and seconds are means over the tables."
    if any(result["baseline"] for result in comparison.results):
        method += " * scikit-learn, with its defaults."
    failed = [result for result in comparison.results if result["error"]]
    where = " on {table}" if len(comparison.measures) > 1 else ""
    failures = [f"{{name}} failed{where}: {{error}}".format_map(result) for result in failed]
    return [method, *_conclusion(comparison), *failures]


def ranked_by(comparison: Comparison) -> str:
    """The name of the score that ranks, or of each if the tables differ in it."""
    return " or ".join(dict.fromkeys(MEASURES[measure] for measure in comparison.measures.values()))


def as_markdown(comparison: Comparison) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~#!]", r"\\\g<0>", printable(text))

    header, *rows = [list(map(escaped, row)) for row in cells(comparison)]
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows)]
    return "\n".join([*lines, "", *map(escaped, caption(comparison)), ""])


def as_latex(comparison: Comparison) -> str:
    def escaped(text: str) -> str:
        return printable(text).translate(str.maketrans(LATEX))

    table = cells(comparison)
    header, *rows = [" & ".join(map(escaped, row)) + r" \\" for row in table]
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{escaped(' '.join(caption(comparison)))}}}"]
    tabular = [rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*opening, *tabular, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _conclusion(comparison: Comparison) -> list[str]:
    if (tests := comparison.significance) is None:
        return []
    lines = []
    if tests.friedman_p is not None:
        tables = count(len(comparison.measures), "table")
        lines.append(f"Friedman's test over {tables}: χ² = {tests.friedman_statistic:.2f}, p = {tests.friedman_p:.2g}.")
    best, level = tests.pairs[0].better, f"({tests.method}, at the {tests.alpha:.0%} level)"
    beaten = [pair.worse for pair in tests.pairs if pair.better == best and pair.significant]
    if tests.winner:
        return [*lines, f"{best} is significantly better than every other {level}."]
    if beaten:
        return [*lines, f"No winner: {best} leads, but is significantly better only than {listing(beaten)} {level}."]
    return [*lines, f"No winner: {best} is not significantly better than any other {level}."]
