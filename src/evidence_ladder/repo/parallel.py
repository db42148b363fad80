"""Doing work on another core."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO, NoReturn, TypeVar, cast

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@contextmanager
def in_background(
    work: Callable[[], _Result], *, worth_it: bool
) -> Iterator[Callable[[], _Result]]:
    """Start `work` in a forked process, and give a function that waits for its result.

    If that process gives none, for whatever reason, the work is done here. So an error is raised
    where the result is asked for, just as without a second core.
    """
    with in_background_in_turn(work, lambda: None, worth_it=worth_it) as (result, _):
        yield result


@contextmanager
def in_background_in_turn(
    first: Callable[[], _Item], second: Callable[[], _Result], *, worth_it: bool
) -> Iterator[tuple[Callable[[], _Item], Callable[[], _Result]]]:
    """Do two pieces of work in one forked process. Ask for their results in the same order."""
    forked = _fork((first, second)) if worth_it and _may_fork() else None
    if forked is None:
        yield first, second
        return
    child, reader = forked
    with open(reader, "rb") as pipe:
        try:
            yield (lambda: _result(pipe, first)), (lambda: _result(pipe, second))
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _result(pipe: BinaryIO, work: Callable[[], _Result]) -> _Result:
    import pickle

    try:
        return cast(_Result, pickle.load(pipe))
    except (EOFError, pickle.UnpicklingError):
        return work()


def on_two_cores(
    work: Callable[[_Item], _Result], items: Sequence[_Item], *, worth_it: bool
) -> list[_Result]:
    """Do `work` on each item, in order. Every other one is done in the background."""
    with in_background(lambda: list(map(work, items[1::2])), worth_it=worth_it) as odd:
        halves = (list(map(work, items[::2])), odd())
    return [halves[index % 2][index // 2] for index in range(len(items))]


def _may_fork() -> bool:
    """A fork is not safe beside other threads, nor on macOS; nor if its end cannot be awaited."""
    if sys.platform != "linux" or signal.getsignal(signal.SIGCHLD) != signal.SIG_DFL:
        return False
    alone = "threading" not in sys.modules or sys.modules["threading"].active_count() == 1
    return alone and len(os.sched_getaffinity(0)) > 1


def _fork(works: Sequence[Callable[[], object]]) -> tuple[int, int] | None:
    reader, writer = os.pipe()
    try:
        child = os.fork()
    except OSError:
        os.close(reader)
        return None
    else:
        if child == 0:
            os.close(reader)
            _answer(works, writer)
        return child, reader
    finally:
        os.close(writer)


def _answer(works: Sequence[Callable[[], object]], writer: int) -> NoReturn:
    try:
        import pickle

        with open(writer, "wb") as pipe:
            for work in works:
                pipe.write(pickle.dumps(work(), pickle.HIGHEST_PROTOCOL))
                pipe.flush()
    finally:
        os._exit(0)
