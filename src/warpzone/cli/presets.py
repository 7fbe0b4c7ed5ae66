"""`warpzone presets`."""

from typing import Annotated

import typer

from warpzone.cli.game_options import Behavior


def presets(
    name: Annotated[str | None, typer.Argument(help="Print this one as YAML to edit.")] = None,
    behavior: Behavior = None,
) -> None:
    """List the presets, or print one with all its settings."""
    from warpzone.runs.yaml_files import to_yaml
    from warpzone.training.preset_files import preset_files, read_preset

    if name:
        typer.echo(to_yaml(read_preset(name, behavior).configured().as_dict()), nl=False)
    else:
        for preset in preset_files():
            typer.echo(f"{preset:<24}{read_preset(preset).values['description']}")
