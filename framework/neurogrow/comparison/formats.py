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
    """The header, and then a row for each entrant, best first."""
    return _one_table(comparison) if len(comparison.measures) == 1 else _several_tables(comparison)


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
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escaped(' '.join(caption(comparison)))}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )


def _one_table(comparison: Comparison) -> list[list[str]]:
    measure, sizes = comparison.measure, _sizes(comparison)
    beside = "r2" if comparison.task == "regression" else "accuracy"
    rows = [["", MEASURES[measure], "spread", MEASURES[beside], *sizes, "seconds"]]
    for result in comparison.results:
        if result["error"]:
            rows.append([_name(result), "failed", *[""] * (len(sizes) + 3)])
            continue
        scores = [format_score(measure, result[measure]), "± " + format_score(measure, result["spread"])]
        scores.append(format_score(beside, result[beside]))
        rows.append([_name(result), *scores, *_costs([result], sizes)])
    return rows


def _several_tables(comparison: Comparison) -> list[list[str]]:
    entrants: dict[str, list[dict[str, Any]]] = {name: [] for name in comparison.ranks}
    for result in comparison.results:
        entrants.setdefault(result["name"], []).append(result)
    sizes = _sizes(comparison)
    rows = [["", "mean rank", *comparison.measures, *sizes, "seconds"]]
    for name, results in entrants.items():
        found = {result["table"]: _with_spread(result, comparison.measures[result["table"]]) for result in results}
        scores = [found.get(table, "") for table in comparison.measures]
        if name in comparison.ranks:
            rows.append([_name(results[0]), f"{comparison.ranks[name]:.2f}", *scores, *_costs(results, sizes)])
        else:
            rows.append([_name(results[0]), "", *scores, *[""] * (len(sizes) + 1)])
    return rows


def _with_spread(result: dict[str, Any], measure: str) -> str:
    if result["error"]:
        return "failed"
    return f"{format_score(measure, result[measure])} ± {format_score(measure, result['spread'])}"


def _sizes(comparison: Comparison) -> list[str]:
    patched = any(result["patches"] for result in comparison.results)
    return ["neurons", "patches", "parameters"] if patched else ["neurons", "parameters"]


def _costs(results: list[dict[str, Any]], sizes: list[str]) -> list[str]:
    """An entrant's sizes and seconds, as means over its tables."""
    columns = [[result[key] for result in results] for key in sizes]
    counts = ["" if None in column else f"{fmean(column):,.0f}" for column in columns]
    return [*counts, f"{fmean(result['seconds'] for result in results):.2f}"]


def _name(result: dict[str, Any]) -> str:
    return f"{result['name']} *" if result["baseline"] else str(result["name"])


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
