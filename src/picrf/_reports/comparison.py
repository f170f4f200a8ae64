"""The report of `compare`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from picrf._evaluation.bootstrap import Interval
from picrf._evaluation.cells import Cell
from picrf._evaluation.comparison import Comparison
from picrf._evaluation.distances import Corpus, Recall
from picrf._reports import parts
from picrf._reports.evaluation import DIFFERENCE, NOISE, RATES, difference, rates
from picrf._reports.learning_curve import learning_curves
from picrf._reports.parts import Axis, Plot, Point, Report, Series, Shaded, Table, counted, percent


def comparison_report(title: str, result: Comparison) -> Report:
    feature_sets = dict.fromkeys(cell.features for cell in result.cells)
    groups = [[cell for cell in result.cells if cell.features == name] for name in feature_sets]
    return Report(
        title,
        [_design(result), f"Settings: {_settings(result)}"],
        [
            _cells(result),
            *_differences(result),
            *_score_plots(result),
            *learning_curves(groups),
            *map(_recall_table, groups),
            *map(_recall_plot, groups),
            _cost_plot(result),
            _distance_plot(result.corpus),
            _corpus(result),
        ],
    )


def _design(result: Comparison) -> str:
    units = counted(result.corpus.documents, result.split_by)
    if result.test_corpus:
        design = f"Trained on {units} and tested on {result.test_corpus.documents:,}."
    else:
        design = f"{result.folds}-fold cross-validation over {units}, seed {result.seed}."
    if result.group_by:
        design += f" Documents with the same {result.group_by} count as one group."
    if result.split_by == "sentence":
        design += (
            " The corpus marks no documents, so it is split and resampled by sentence, which"
            " can flatter the scores and narrow the intervals."
        )
    return design


def _settings(result: Comparison) -> str:
    rest = " and, for the rest, what train chooses." if result.settings["c2"] is None else ""
    return parts.settings(result.settings) + rest


def _name(cell: Cell) -> str:
    return f"{cell.model_type}, {cell.features}"


def _marked(cell: Cell) -> str:
    return parts.starred(cell.model_type, cell.converged)


def _legend(result: Comparison) -> str:
    converged = all(cell.converged for cell in result.cells)
    return "" if converged else parts.STARRED


def _cells(result: Comparison) -> Table:
    rows = [
        [
            *(cell.features, _marked(cell), *rates(cell), f"{cell.iterations:,}"),
            *(f"{cell.seconds_per_iteration:.4f}", f"{cell.states:,}", f"{cell.weights:,}"),
        ]
        for cell in result.cells
    ]
    note = "Each model was timed alone, on one thread."
    if result.folds:
        note = f"Scores pool all folds; iterations, states and weights are their means. {note}"
    header = ["Features", "Model", *RATES, "Iterations", "s/iteration", "States", "Weights"]
    return Table("Models", header, rows, note + _legend(result), words=(0, 1), first=(0, 1, 4))


def _differences(result: Comparison) -> Iterator[Table]:
    cells = {(cell.model_type, cell.features): cell for cell in result.cells}
    rows = [
        [cell.features, _marked(cell), _marked(cells[baseline, cell.features]), *difference(gain)]
        for cell in result.cells
        for baseline, gain in cell.differences.items()
    ]
    if rows:
        header = ["Features", "Model", "Against", *DIFFERENCE]
        yield Table(
            "Differences",
            header,
            rows,
            NOISE + _legend(result),
            words=(0, 1, 2, 6),
            first=(0, 1, 2, 6),
        )


def _score_plots(result: Comparison) -> Iterator[Plot]:
    scores = [(cell, cell.f1, (cell.intervals or {}).get("f1")) for cell in result.cells]
    note = "Models tested on the same notes may differ although these intervals overlap."
    yield replace(_dots("F1, with 95% intervals", "F1 (%)", scores, 100), note=note)
    baseline = result.cells[0].model_type
    gains = [
        (cell, gain.value, gain.interval)
        for cell in result.cells
        if (gain := cell.differences.get(baseline))
    ]
    if gains:
        plot = _dots(f"Difference from {baseline}", "Points of F1", gains, 100, zero=True)
        note = "A paired 95% interval that crosses the dashed line is within noise."
        yield replace(plot, note=note, guide=(0, plot.y.low, 0, plot.y.high))


def _cost_plot(result: Comparison) -> Plot:
    costs = [(cell, cell.seconds_per_iteration, None) for cell in result.cells]
    return _dots("Cost of training", "Milliseconds an iteration", costs, 1000, zero=True)


def _dots(
    title: str,
    axis: str,
    rows: Sequence[tuple[Cell, float, Interval | None]],
    scale: float,
    *,
    zero: bool = False,
) -> Plot:
    """One value for each cell, and its interval."""
    series, values = [], [0.0] if zero else []
    for place, (cell, value, interval) in enumerate(rows):
        reach = (scale * interval[0], scale * interval[1]) if interval else None
        values += [scale * value, *(reach or ())]
        point = Point(scale * value, place, f"{_name(cell)}: {scale * value:.2f}", reach)
        series.append(Series("", [point], parts.colour_of(cell.model_type), "dots"))
    names = Axis.of_names("", [_name(cell) for cell, _, _ in rows], downward=True)
    return Plot(title, Axis.around(axis, values), names, series)


def _recall_table(cells: list[Cell]) -> Table:
    def recall(row: Recall) -> parts.Cell:
        if not row.difference or row.difference.within_noise is not False:
            return percent(row.recall)
        mark, strength = ("▲", 0.6) if row.difference.value > 0 else ("▼", -0.6)
        return Shaded(f"{mark} {percent(row.recall)}", strength)

    note = "Distance is in tokens from the previous gold entity of the sequence; adjacent is 1."
    if len(cells) > 1:
        note += f" ▲ and ▼ mark a difference from {cells[0].model_type} beyond noise."
    return Table(
        f"Recall by distance from the previous entity, {cells[0].features}",
        ["Distance", "Gold", *(cell.model_type for cell in cells)],
        [
            [rows[0].distance, f"{rows[0].gold:,}", *map(recall, rows)]
            for rows in zip(*(cell.recall_by_distance for cell in cells), strict=True)
        ],
        note,
    )


def _recall_plot(cells: list[Cell]) -> Plot:
    series = [
        Series(
            cell.model_type,
            [
                Point(place, 100 * row.recall, f"{row.correct:,} of {row.gold:,}")
                for place, row in enumerate(cell.recall_by_distance)
            ],
            parts.colour_of(cell.model_type),
        )
        for cell in cells
    ]
    distances = [row.distance for row in cells[0].recall_by_distance]
    return Plot(
        f"Recall by distance, {cells[0].features}",
        Axis.of_names("Tokens from the previous entity", distances),
        Axis.around("Recall (%)", [point.y for each in series for point in each.points]),
        series,
    )


def _distance_plot(corpus: Corpus) -> Plot:
    bars = [Point(place, n, f"{n:,}") for place, n in enumerate(corpus.distances.values())]
    return Plot(
        "Distance between neighbouring entities",
        Axis.of_names("Tokens", list(corpus.distances)),
        Axis.around("Pairs of entities", [0, 5, *corpus.distances.values()]),
        [Series("", bars, shape="bars")],
        "First order sees the previous entity at distance 1, and second order up to 2.",
    )


def _corpus(result: Comparison) -> Table:
    corpora = [result.corpus, *filter(None, [result.test_corpus])]
    rows = [
        [name.capitalize(), *(f"{getattr(corpus, name):,}" for corpus in corpora)]
        for name in ("documents", "sentences", "tokens", "entities")
    ]
    rows += [
        [f"  {name}", *(f"{corpus.types.get(name, 0):,}" for corpus in corpora)]
        for name in sorted({name for corpus in corpora for name in corpus.types})
    ]
    means = [f"{each.mean_distance:.2f}" if each.mean_distance else "none" for each in corpora]
    return Table(
        "Corpus",
        ["", "Training", "Test"] if result.test_corpus else ["", "All folds"],
        [*rows, ["Mean distance", *means]],
        "The distance is between neighbouring entities of a sentence, in tokens. "
        "The paper's corpora have 3.93 and 4.24.",
    )
