"""A network's table as text."""

from rich import box
from rich.console import Console
from rich.table import Table

from classicnets.layers.base import format_shape
from classicnets.layers.network import Row

HEADINGS = "layer type input output kernel stride pad groups parameters multiply-adds".split()  # noqa: SIM905


def format_summary(rows: list[Row]) -> str:
    parameters = sum(row.parameters for row in rows)
    multiply_adds = sum(row.multiply_adds for row in rows)
    totals = {
        "layer": "total",
        "parameters": f"{parameters:,}",
        "multiply-adds": f"{multiply_adds:,}",
    }
    table = Table(box=box.SIMPLE, show_footer=True, show_edge=False, padding=0)
    for number, heading in enumerate(HEADINGS):
        table.add_column(
            heading, totals.get(heading, ""), justify="left" if number < 2 else "right"
        )
    for row in rows:
        table.add_row(*_cells(row))
    # Wide enough that no figure is ever cut short.
    console = Console(width=1000, color_system=None, markup=False, emoji=False, force_jupyter=False)
    with console.capture() as text:
        console.print(table)
    return "\n".join(line.rstrip() for line in text.get().splitlines())


def _cells(row: Row) -> list[str]:
    geometry = ["", "", ""]
    if window := getattr(row.layer, "window", None):
        before, after = window.pad
        pad = str(before) if before == after else f"{before},{after}"
        geometry = [format_shape((window.kernel,) * 2), str(window.stride), pad]
    return [
        row.name,
        type(row.layer).__name__,
        format_shape(row.input),
        format_shape(row.output),
        *geometry,
        str(getattr(row.layer, "groups", "")),
        f"{row.parameters:,}",
        f"{row.multiply_adds:,}",
    ]
