"""Arguments that commands share, and flags made from a dataclass of options."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from picrf._errors import PicrfError
from picrf._options import flag
from picrf._starter import model_file

ModelPath = Annotated[
    Path,
    typer.Argument(
        metavar="MODEL", help="A model's file, or the built-in `starter`.", callback=model_file
    ),
]
Corpora = Annotated[
    list[Path], typer.Argument(metavar="CORPUS...", help="Annotated files or folders.")
]
Threads = Annotated[int | None, typer.Option(help="How many CPU cores to use. By default, all.")]
Threshold = Annotated[
    float | None, typer.Option(help="Drop entities whose confidence is under this.")
]
SetAsidePath = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="List bad records here and go on, instead of stopping."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each keyword-only parameter whose type is a dataclass into one flag for each field.

    If the parameter has a default, the flags take their defaults from it.
    """
    parameters = []
    groups: dict[str, Any] = {}
    for parameter in inspect.signature(command).parameters.values():
        group = parameter.annotation
        if is_dataclass(group):
            groups[parameter.name] = group
            parameters += [_flag(declared, parameter.default) for declared in fields(group)]
            parameters += [_off_flag(each) for each in fields(group) if "off" in each.metadata]
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        for name, group in groups.items():
            values = {declared.name: _value(declared, given) for declared in fields(group)}
            given[name] = group(**{key: v for key, v in values.items() if v is not None})
        command(**given)

    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered


def _value(declared: Field[Any], given: dict[str, Any]) -> Any:
    value, off = given.pop(declared.name), f"no_{declared.name}"
    if not ("off" in declared.metadata and given.pop(off)):
        return value
    if value is not None:
        raise PicrfError(f"Give {flag(declared.name)} or {flag(off)}, not both.")
    return False


def _off_flag(declared: Field[Any]) -> inspect.Parameter:
    name = f"no_{declared.name}"
    option = typer.Option(flag(name), help=declared.metadata["off"])
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, option]
    )


def _flag(declared: Field[Any], defaults: object) -> inspect.Parameter:
    details = declared.metadata
    kind: Any = declared.type
    default = getattr(defaults, declared.name, declared.default)
    name = details.get("flag", flag(declared.name))
    if "tuple" in str(kind):
        kind, default = (list[str] if details.get("repeat") else str) | None, None
    elif "off" in details:
        kind = str | None
    elif kind == bool | None:
        name = f"{name}/--no-{name.removeprefix('--')}"
    metavar = details.get("metavar") or "|".join(details.get("choices", ())) or None
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind, typer.Option(name, help=details["help"], metavar=metavar)],
    )
