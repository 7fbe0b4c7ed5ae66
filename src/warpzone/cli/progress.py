"""Live progress of a training run: a bar in a terminal, and plain lines elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from warpzone.training.reports import Report

_SECONDS_BETWEEN_LINES = 10
_SHOWN = {
    "bc_epoch": "epoch {:.0f}",
    "bc_loss": "cloning loss {:.3f}",
    "bc_held_out_loss": "held-out loss {:.3f}",
    "clear_rate": "clears {:.0%}",
    "on_pace_rate": "on pace {:.0%}",
    "success_rate": "successes {:.0%}",
    "lap_seconds": "lap {:.1f} s",
    "x_pos": "distance {:,.0f}",
    "reward": "reward {:.2f}",
    "total_reward": "total reward {:,.0f}",
    "mean_q": "mean Q {:.2f}",
}


def describe(report: Report) -> str:
    minutes, seconds = divmod(round(report.seconds), 60)
    figures = [text.format(report.metrics[k]) for k, text in _SHOWN.items() if k in report.metrics]
    summary = ", ".join(figures) or "no episode has ended"
    return f"{minutes}:{seconds:02}  {report.steps:,} steps  {report.event}: {summary}"


@contextmanager
def showing_progress() -> Iterator[Callable[[Report], None]]:
    console = Console(markup=False, highlight=False)
    columns = BarColumn(12), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    next_line, unprinted = 0.0, ""
    latest: dict[str, dict[str, float]] = {}

    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Getting ready", total=1)

        def show(report: Report) -> None:
            nonlocal next_line, unprinted
            # The latest figures stand until more episodes end.
            figures = latest.setdefault(report.event, {})
            if "episodes" in report.metrics:
                figures.clear()
            figures |= report.metrics
            unprinted = describe(report._replace(metrics=figures))
            if console.is_terminal and report.event != "validation":
                bar.update(task, completed=report.share, description=unprinted)
            elif report.event == "validation" or report.seconds >= next_line:
                next_line = report.seconds + _SECONDS_BETWEEN_LINES
                console.print(unprinted, soft_wrap=True)
                unprinted = ""

        yield show
    if unprinted:
        console.print(unprinted, soft_wrap=True)
