import io
import re

from rich.console import Console

from classicnets.training.progress import Progress

STATUS = r"step 50/200  loss 1\.250  1,500 images/s  \d:\d\d:\d\d left"


def test_without_a_terminal_progress_is_occasional_plain_lines(capsys):
    with Progress(200) as progress:
        progress.say("[bold]runs/:smile:[/bold]")
        for step in range(50, 60):
            progress.update(step, 1.25, 1500, done=60)
    assert re.fullmatch(rf"\[bold\]runs/:smile:\[/bold\]\n{STATUS}\n", capsys.readouterr().out)


def test_a_terminal_gets_a_bar():
    screen = io.StringIO()
    console = Console(file=screen, force_terminal=True, force_interactive=True, _environ={})
    with Progress(200, console) as progress:
        progress.update(50, 1.25, 1500, done=50)
    assert "━" in screen.getvalue()
    assert re.search(STATUS, screen.getvalue())
