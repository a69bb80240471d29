"""Writes the tables that the paper's claims are judged by, and the figures beside them."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from .cache import Record
from .figures import draw_all
from .markdown import Row, table
from .records import best_loss, by_strategy, cell_of, constrained, fair_loss, grouped, mitigations, strategy_of

_TIE = 0.001
_CELL = ["Learners", "Table", "Metric", "Limit", "Budget"]


def write_report(records: list[Record], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    draw_all(records, folder)
    seeds = ", ".join(map(str, sorted({record["case"]["seed"] for record in records})))
    processors = ", ".join(sorted({record["processor"] for record in records}))
    sections = [
        "<!-- Written by `make bench`; do not edit. -->\n# Benchmark report",
        f"{len(records)} runs with seeds {seeds}, on {processors}. Times are CPU seconds; figures are means.",
        "## Each strategy",
        "Fair loss is on the validation rows; a run with no useful fair model counts as the constant model. The audit"
        " columns cover the runs that found one.",
        table(
            [*_CELL, "Strategy", "Found", "Fair loss", "Effective s", "Wasted s", "Audit error", "Audit gap", "Passed"],
            _strategy_rows(records),
        ),
        "## Fair loss of each run",
        table([*_CELL, "Seed", *by_strategy(constrained(records))], _run_rows(records)),
        "## Adaptive against each other strategy",
        f"Runs are paired by table, limit and seed. Fair losses within {_TIE} are a tie. Below zero favours Adaptive.",
        table(["Learners", "Against", "Wins", "Ties", "Losses", "Fair loss", "Wasted s"], _duel_rows(records)),
        "## Cost of one mitigation, in plain fits of the same configuration",
        table(["Learners", "Table", "Mitigations", "Least", "Median", "Most", "From 10 to 100"], _cost_rows(records)),
        "## Best validation loss, fair or not",
        "Unconstrained is the same search with no limit to mind.",
        table(["Learners", "Table", "Strategy", "Best loss", "Above Unconstrained"], _best_loss_rows(records)),
        "## Figures",
        *(f"![{path.stem}]({path.name})" for path in sorted(folder.glob("figure-*.png"))),
    ]
    (folder / "README.md").write_text("\n\n".join(sections) + "\n")
    print(f"The tables and figures are in {folder / 'README.md'}")


def _strategy_rows(records: list[Record]) -> Iterator[Row]:
    for cell, in_cell in sorted(grouped(constrained(records), cell_of).items()):
        for strategy, runs in by_strategy(in_cell).items():
            audits = [run["audit"] for run in runs if run["audit"]]
            spend = [
                fmean(run["spend"][f"{kind}MitigationSeconds"] for run in runs) for kind in ("effective", "wasted")
            ]
            audited = [f"{fmean(audit[field] for audit in audits):.4f}" if audits else "" for field in ("error", "gap")]
            passed = sum(audit["verdict"] in ("Passed", "Confirmed") for audit in audits)
            found, loss = f"{len(audits)} of {len(runs)}", f"{fmean(map(fair_loss, runs)):.4f}"
            yield [*cell, strategy, found, loss, *map(round, spend), *audited, f"{passed} of {len(runs)}"]


def _run_rows(records: list[Record]) -> Iterator[Row]:
    strategies = by_strategy(constrained(records))
    for key, runs in sorted(grouped(constrained(records), lambda r: (*cell_of(r), r["case"]["seed"])).items()):
        losses = {strategy_of(run): f"{fair_loss(run):.4f}" if run["fairLoss"] else "none" for run in runs}
        yield [*key, *(losses.get(strategy, "") for strategy in strategies)]


def _duel_rows(records: list[Record]) -> Iterator[Row]:
    adaptive = {(cell_of(r), r["case"]["seed"]): r for r in records if strategy_of(r) == "Adaptive"}
    for learners, in_group in sorted(grouped(constrained(records), lambda r: r["case"]["learners"]).items()):
        for strategy, runs in by_strategy(in_group).items():
            pairs = [(ours, run) for run in runs if (ours := adaptive.get((cell_of(run), run["case"]["seed"])))]
            if strategy != "Adaptive" and pairs:
                leads = [fair_loss(ours) - fair_loss(theirs) for ours, theirs in pairs]
                wasted = fmean(_wasted(ours) - _wasted(theirs) for ours, theirs in pairs)
                wins, losses = sum(lead < -_TIE for lead in leads), sum(lead > _TIE for lead in leads)
                ties = len(leads) - wins - losses
                yield [learners, strategy, wins, ties, losses, f"{fmean(leads):+.4f}", f"{wasted:+.0f}"]


def _cost_rows(records: list[Record]) -> Iterator[Row]:
    for panel, runs in sorted(grouped(records, lambda record: cell_of(record)[:2]).items()):
        if len(ratios := mitigations(runs).cost_ratio):
            yield [
                *panel,
                len(ratios),
                *map(round, ratios.quantile([0, 0.5, 1])),
                f"{ratios.between(10, 100).mean():.0%}",
            ]


def _best_loss_rows(records: list[Record]) -> Iterator[Row]:
    for panel, in_panel in sorted(grouped(records, lambda record: cell_of(record)[:2]).items()):
        groups = by_strategy(in_panel)
        free = {_seed_and_budget(run): best_loss(run) for run in groups.get("Unconstrained", [])}
        for strategy, runs in groups.items():
            above = [best_loss(run) - free[_seed_and_budget(run)] for run in runs if _seed_and_budget(run) in free]
            yield [*panel, strategy, f"{fmean(map(best_loss, runs)):.4f}", f"{fmean(above):+.4f}" if above else ""]


def _seed_and_budget(record: Record) -> tuple[int, int]:
    return record["case"]["seed"], record["case"]["budget"]


def _wasted(record: Record) -> float:
    return record["spend"]["wastedMitigationSeconds"]
