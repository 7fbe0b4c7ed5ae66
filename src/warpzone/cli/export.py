"""`warpzone export`."""

from pathlib import Path
from typing import Annotated

import typer

from warpzone.cli.game_options import AgentName


def export(
    agent: AgentName,
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="A new file.")],
    format: Annotated[
        str,
        typer.Option(metavar="onnx|mlagents", help="Plain ONNX, or what Unity ML-Agents runs."),
    ] = "onnx",
) -> None:
    """Write an agent as an ONNX model, for use elsewhere."""
    from warpzone.interop import export as workflow
    from warpzone.learners.loading import load_agent

    player = load_agent(agent)
    typer.echo(f"Loaded {player.source}")
    typer.echo(f"Wrote {workflow.export(player, out, format)}")
