"""Live progress of a training run: a bar in a terminal, and plain lines elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

if TYPE_CHECKING:
    from warpzone.training.trainer import Report

_SECONDS_BETWEEN_LINES = 10
_SHOWN = {
    "bc_epoch": "epoch {:.0f}",
    "bc_held_out_loss": "held-out loss {:.3f}",
    "clear_rate": "clears {:.0%}",
    "finish_rate": "finishes {:.0%}",
    "x_pos": "distance {:,.0f}",
    "reward": "reward {:.2f}",
    "total_reward": "total reward {:,.0f}",
    "mean_q": "mean Q {:.2f}",
}


def describe(report: "Report") -> str:
    minutes, seconds = divmod(round(report.seconds), 60)
    figures = [text.format(report.metrics[k]) for k, text in _SHOWN.items() if k in report.metrics]
    return f"{minutes}:{seconds:02}  {report.steps:,} steps  {report.event}: {', '.join(figures)}"


@contextmanager
def showing_progress() -> Iterator[Callable[["Report"], None]]:
    console = Console(markup=False, highlight=False)
    columns = BarColumn(12), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    next_line = 0.0

    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Getting ready", total=1)

        def show(report: "Report") -> None:
            nonlocal next_line
            if report.event == "validation":
                console.print(describe(report), soft_wrap=True)
            elif console.is_terminal:
                bar.update(task, completed=report.share, description=describe(report))
            elif report.seconds >= next_line:
                next_line = report.seconds + _SECONDS_BETWEEN_LINES
                console.print(describe(report), soft_wrap=True)

        yield show
