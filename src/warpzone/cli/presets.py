"""`warpzone presets`."""

from typing import Annotated

import typer


def presets(
    name: Annotated[str | None, typer.Argument(help="Print this one as YAML to edit.")] = None,
) -> None:
    """List the presets, or print one with all its settings."""
    from warpzone.runs.yaml_files import to_yaml
    from warpzone.training.preset_files import configured, preset_files, read_recipe

    if name:
        typer.echo(to_yaml(configured(name, read_recipe(name)).as_dict()), nl=False)
    else:
        for preset in preset_files():
            typer.echo(f"{preset:<24}{read_recipe(preset)['description']}")
