"""The report of `evaluate` and `score`."""

from collections.abc import Iterator, Sequence
from math import sqrt

from picrf._evaluation.bootstrap import LEAST_DOCUMENTS, Difference, Interval
from picrf._evaluation.results import Calibration, Evaluation, Rates, Scores
from picrf._reports.parts import (
    Axis,
    Cell,
    Plot,
    Point,
    Report,
    Series,
    Shaded,
    Table,
    counted,
    headings,
    percent,
    signed,
)

RATES = ("Precision", "Recall", "F1")
DIFFERENCE = ("F1 difference", "95% interval", "p", "Verdict")
NOISE = (
    "A difference is within noise when its interval includes zero: other notes could reverse it."
)

_MATRIX_TYPES = 8
_CONFUSIONS = 15
_ERRORS = {
    "missed": "a gold entity that no prediction was paired with",
    "spurious": "a prediction that no gold entity was paired with",
    "wrong_type": "overlaps a gold entity of another type",
    "wrong_boundary": "overlaps a gold entity of its type, but not exactly",
}


def evaluation_report(title: str, result: Evaluation) -> Report:
    intervals = result.intervals or {}
    ranges = [_range(intervals.get(name.lower())) for name in RATES]
    summary = [
        f"F1 {percent(result.f1)} ({ranges[-1]}) on {counted(result.documents, 'document')}, "
        "for exact span and type."
    ]
    if result.threshold is not None:
        summary.append(f"Predictions with confidence below {result.threshold:g} are left out.")
    parts = [
        _types(result),
        *_attributes(result),
        *(_calibration(result.calibration) if result.calibration else ()),
        _errors(result),
        _confusion(result),
    ]
    return Report(title, summary, parts, list(zip(RATES, rates(result), ranges, strict=True)))


def systems_report(systems: Sequence[tuple[str, Evaluation]]) -> Report:
    rows = [
        [name, *rates(result), *(difference(result.difference) if result.difference else [""] * 4)]
        for name, result in systems
    ]
    table = Table("Systems", ["System", *RATES, *DIFFERENCE], rows, NOISE, words=(0, 7))
    summary = f"Each system against {systems[0][0]}, by a paired bootstrap over documents."
    return Report("Comparison of systems", [summary], [table])


def rates(scores: Rates) -> list[str]:
    return [percent(scores.precision), percent(scores.recall), percent(scores.f1)]


def difference(gain: Difference) -> list[Cell]:
    """The cells under `DIFFERENCE`."""
    value = signed(100 * gain.value)
    if gain.interval is None or gain.p_value is None:
        return [value, "", "", "too few documents to tell"]
    verdict: Cell = Shaded("better", 0.6) if gain.value > 0 else Shaded("worse", -0.6)
    return [
        value,
        " to ".join(signed(100 * end) for end in gain.interval),
        f"{max(gain.p_value, 0.001):.3f}",
        "within noise" if gain.within_noise else verdict,
    ]


def _range(interval: Interval | None) -> str:
    if interval is None:
        return f"an interval needs {LEAST_DOCUMENTS} documents"
    return f"95% interval {percent(interval[0])} to {percent(interval[1])}"


def _types(result: Evaluation) -> Table:
    def row(name: str, exact: Scores, overlap: Scores) -> list[str]:
        return [name, f"{exact.gold:,}", f"{exact.predicted:,}", *rates(exact), *rates(overlap)]

    return Table(
        "Scores by type",
        ["Type", "Gold", "Predicted", *RATES, "Overlap P", "Overlap R", "Overlap F1"],
        [row(name, scores, scores.overlap) for name, scores in result.types.items()],
        "Overlap also accepts a prediction of the right type with a wrong boundary.",
        totals=[
            row("All (micro)", result, result.overlap),
            ["Mean (macro)", "", "", *rates(result.macro), "", "", ""],
        ],
    )


def _attributes(result: Evaluation) -> Iterator[Table]:
    rows = [
        [name, value, spans, f"{scores.gold:,}", f"{scores.predicted:,}", *rates(scores)]
        for name, values in result.attributes.items()
        for value, both in values.items()
        for spans, scores in (("gold spans", both.gold_spans), ("end to end", both.end_to_end))
        if scores
    ]
    if rows:
        header = ["Attribute", "Value", "Scored on", "Gold", "Predicted", *RATES]
        note = "End to end, the span, the type and the value must all be right."
        yield Table("Attributes", header, rows, note, words=(0, 1, 2))


def _errors(result: Evaluation) -> Table:
    rows = [[kind.replace("_", " "), f"{n:,}", _ERRORS[kind]] for kind, n in result.errors.items()]
    return Table("Errors", ["Kind", "Count", "Meaning"], rows, words=(0, 2))


def _confusion(result: Evaluation) -> Table:
    if len(result.types) > _MATRIX_TYPES:
        wrong = [each for each in result.confusion if each.gold != each.predicted]
        pairs = [
            [each.gold or "(spurious)", each.predicted or "(missed)", f"{each.count:,}"]
            for each in wrong[:_CONFUSIONS]
        ]
        header = ["Gold", "Predicted", "Count"]
        return Table("Commonest confusions", header, pairs, "--json has all.", words=(0, 1))
    counts = {(each.gold, each.predicted): each.count for each in result.confusion}
    most = max(counts.values())

    def cell(gold: str | None, predicted: str | None) -> Cell:
        if not (count := counts.get((gold, predicted))):
            return "·"
        return Shaded(f"{count:,}", sqrt(count / most) * (1 if gold == predicted else -1))

    names = [*result.types, None]
    across, down = headings(list(result.types))
    return Table(
        "Confusion",
        ["Gold \\ predicted", *across, "(missed)"],
        [
            [heading, *(cell(gold, predicted) for predicted in names)]
            for heading, gold in zip([*down, "(spurious)"], names, strict=True)
        ],
        "The diagonal includes wrong boundaries.",
    )


def _calibration(calibration: Calibration) -> Iterator[Table | Plot]:
    error = f"Expected calibration error {calibration.expected_error:.3f}"
    cuts = [cut for cut in calibration.thresholds if cut.predicted]
    curve = [
        Point(
            100 * cut.recall,
            100 * cut.precision,
            "threshold {:g}: precision {}, recall {}, F1 {}".format(cut.threshold, *rates(cut)),
        )
        for cut in cuts
    ]
    yield Plot(
        "Precision against recall",
        Axis.around("Recall (%)", [0, 100]),
        Axis.around("Precision (%)", [90, 100, *(point.y for point in curve)]),
        [Series("", curve)],
        "Each point is a threshold on confidence, rising to the left. Point at one to read it.",
    )
    bins = calibration.bins
    total = sum(each.predicted for each in bins)
    shares = [
        Point(10 * each.low, 100 * each.predicted / total, counted(each.predicted, "prediction"))
        for each in bins
    ]
    reliability = [
        Point(
            10 * each.confidence - 0.5,
            100 * each.precision,
            f"confidence {each.confidence:.2f}: {each.precision:.0%} of {each.predicted:,} right",
        )
        for each in bins
    ]
    yield Plot(
        "Reliability",
        # In units of one bin, so that bars and bins are equally wide.
        Axis("Confidence", -0.5, 9.5, [(i - 0.5, f"{i / 10:g}") for i in range(0, 11, 2)]),
        Axis.around("Percent", [0, 100]),
        [Series("share of predictions", shares, 1, "bars"), Series("share right", reliability)],
        f"{error}. Points below the dashed line are overconfident.",
        guide=(-0.5, 0, 9.5, 100),
    )
    shown = [cut for cut in cuts if cut is cuts[0] or cut.threshold in (0.5, 0.7, 0.9, 0.95, 0.99)]
    yield Table(
        "Confidence",
        ["Threshold", "Predicted", *RATES],
        [[f"{cut.threshold:.2f}", f"{cut.predicted:,}", *rates(cut)] for cut in shown],
        f"{error}: the mean gap between confidence and the share that is right, over 10 bins.",
    )
