from pathlib import Path
from typing import Annotated

import typer

from picrf._cli.evaluate import Errors, Page, Threshold, Types
from picrf._cli.flags import AsJson, with_flags
from picrf._errors import PicrfError
from picrf._formats import ReadOptions, read_corpus
from picrf._reports.targets import check_targets


@with_flags
def score(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="An annotated file or folder.")],
    predictions: Annotated[
        list[Path],
        typer.Argument(metavar="PREDICTIONS...", help="A file or folder for each system."),
    ],
    types: Types = None,
    threshold: Threshold = None,
    errors: Errors = None,
    report: Page = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score any system's predictions. Further systems are tested against the first."""
    from picrf._evaluation.scoring import score
    from picrf._reports.evaluation import evaluation_report, systems_report
    from picrf._reports.mistakes import write_mistakes
    from picrf._reports.output import deliver

    check_targets([gold, *predictions], report=report, errors=errors)
    documents = read_corpus([gold], reading)
    results, baseline = [], None
    for path in predictions:
        found = read_corpus([path], reading)
        try:
            result = score(documents, found, baseline=baseline, types=types, threshold=threshold)
        except PicrfError as error:
            raise PicrfError(f"{path} against {gold}: {error}") from None
        results.append(result)
        baseline = baseline or found
    names = [path.resolve().name for path in predictions]
    if len(set(names)) < len(names):
        names = list(map(str, predictions))
    systems = list(zip(names, results, strict=True))
    reports = [
        evaluation_report(f"{name} on {gold.resolve().name}", each) for name, each in systems
    ]
    data = results[0].to_dict()
    if len(systems) > 1:
        reports.append(systems_report(systems))
        data["systems"] = [{"name": name, **each.to_dict()} for name, each in systems]
    deliver(reports, data, as_json, report)
    if errors:
        write_mistakes({name: each.mistakes for name, each in systems}, errors)
