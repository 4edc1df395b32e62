"""What all commands share at the terminal: options, errors and progress."""

import atexit
import gc
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import partial
from inspect import Parameter, Signature, signature
from typing import Any, Protocol

import typer
from pydantic import BeforeValidator

from reelkin.base.errors import ReelkinError

# For an option that is a list or a tuple: `--methods a,b --methods c` gives a, b and c.
COMMA_SEPARATED = BeforeValidator(lambda texts: [part.strip() for text in texts for part in text.split(",")])


class Main(Protocol):
    def __call__(self, argv: Sequence[str] | None = None) -> None: ...


def options_under(heading: str) -> Callable[..., Any]:
    """Makes options that `--help` shows together, each from its placeholder, its help and any other names."""

    def option(metavar: str | None, about: str, *names: str, **details: Any) -> Any:
        return typer.Option(*names, metavar=metavar, help=about, rich_help_panel=heading, **details)

    return option


def command(name: str) -> Callable[[Callable[..., None]], Main]:
    """Turns a function with Typer's annotations into `main(argv)`, whose help is the docstring.

    A parameter whose type is a dataclass stands for an option for each field, which is how commands share options.
    """

    def decorate(function: Callable[..., None]) -> Main:
        def call(**options: Any) -> None:
            _call_with(function, options)

        parameters = [option.replace(kind=Parameter.KEYWORD_ONLY) for option in _options_of(function)]
        vars(call)["__signature__"] = Signature(parameters)
        app = typer.Typer(add_completion=False)
        app.command(help=function.__doc__)(call)
        return partial(run, app, name)

    return decorate


def _options_of(function: Callable[..., Any]) -> Iterator[Parameter]:
    for parameter in signature(function).parameters.values():
        yield from _options_of(group) if (group := _group_of(parameter)) else [parameter]


def _call_with(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    arguments = {
        name: _call_with(group, options) if (group := _group_of(parameter)) else options[name]
        for name, parameter in signature(function).parameters.items()
    }
    return function(**arguments)


def _group_of(parameter: Parameter) -> type | None:
    kind = parameter.annotation
    return kind if isinstance(kind, type) and is_dataclass(kind) else None


def run(app: typer.Typer, name: str, argv: Sequence[str] | None = None) -> None:
    atexit.register(gc.freeze)  # so that Python does not spend half a second collecting Numba's objects on its way out
    with one_line_errors():
        status = typer.main.get_command(app).main(argv, name, standalone_mode=False, help_option_names=["-h", "--help"])
    if status:
        sys.exit(status)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """A failure that the user can fix ends the process in one line, with status 2 for a bad option and else 1."""
    try:
        yield
    except typer.TyperException as error:
        print("error:", *error.format_message().replace("Value error, ", "").split(), file=sys.stderr)
        sys.exit(error.exit_code)
    except (ReelkinError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


class Progress:
    """Prints each stage as it starts, with the time so far. Errors alone go to stderr."""

    def __init__(self) -> None:
        self._start = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    def __call__(self, stage: str) -> None:
        print(f"[{self.seconds:6.1f} s] {stage}", flush=True)


def print_facts(facts: Sequence[tuple[str, str]]) -> None:
    width = max(len(label) for label, _ in facts)
    print("", *(f"{label:<{width}}  {text}" for label, text in facts), sep="\n", flush=True)
