"""What all commands share at the terminal: argument parsing, progress and errors."""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from typing import NoReturn

from reelkin.base.errors import ReelkinError


class Parser(argparse.ArgumentParser):
    """Refuses a bad option in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def run_command(parser: Parser, run: Callable[[argparse.Namespace], None], argv: Sequence[str] | None) -> None:
    """Parse and run. A failure that the user can fix ends in one line and a non-zero exit."""
    arguments = parser.parse_args(argv)
    try:
        run(arguments)
    except (ReelkinError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def at_least(lowest: int) -> Callable[[str], int]:
    """An argparse type for a whole number."""

    def whole_number(text: str) -> int:
        if not text.strip().isdecimal() or int(text) < lowest:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least {lowest}")
        return int(text)

    return whole_number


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
