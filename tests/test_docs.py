"""The examples in the manual run as they are printed."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import classicnets
from classicnets.commands import export, features, predict, visualize
from classicnets.commands.main import main
from tests.helpers import picture, write_files

CHECKOUT = Path(__file__).parents[1]
PAGES = {page.stem: page.read_text("utf-8") for page in CHECKOUT.glob("docs/*.md")}
TABLE = "c: {type: Conv, features: 4, kernel: 3}\nr: Relu\noutput: {type: Dense, features: classes}"
# The others train a network, and the sweep does so four times.
MARKS = {"using": [], "seeing": [], "sweeps": [pytest.mark.slow, pytest.mark.long]}


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", PAGES[page], re.M | re.S)
    return [code for kind, code in found if kind == language]


def case(page, code):
    marks = [pytest.mark.slow] if "export" in code else MARKS.get(page, [pytest.mark.slow])
    return pytest.param(code, marks=marks, id=f"{page}: {code.splitlines()[-1][:60]}")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("CLASSICNETS_CACHE", str(tmp_path_factory.mktemp("cache")))
        write_files("photos", [f"{name}/{n}.png" for name in ("daisy", "rose") for n in range(10)])
        picture().save("photo.jpg")
        Path("net.yaml").write_text(TABLE)
        model = {"table": "net.yaml", "size": 12, "channels": 3}
        settings = {"model": model, "data.path": "photos", "train.steps": 2}
        classicnets.train(settings, data="folder", run_dir="runs/a")
    return folder


@pytest.fixture(autouse=True)
def _in_the_project(project, monkeypatch):
    shutil.copytree(project, ".", dirs_exist_ok=True)
    for command in (export, features, predict, visualize):
        monkeypatch.setattr(command, "prepare_process", lambda: None)


@pytest.mark.parametrize("code", [case(p, c) for p in sorted(PAGES) for c in blocks(p, "python")])
def test_a_python_example_runs_and_has_an_effect(code, capsys):
    before = set(Path().rglob("*"))
    exec(code, {})
    assert capsys.readouterr().out or set(Path().rglob("*")) > before


@pytest.mark.parametrize(
    "line", [case(p, line) for p in ("using", "seeing") for line in blocks(p, "")[0].splitlines()]
)
def test_a_command_writes_the_file_that_it_names(line, capsys):
    assert main(shlex.split(line)[1:]) == 0
    assert Path(re.search("Saved in (.*)", capsys.readouterr().out)[1]).stat().st_size > 100


@pytest.mark.parametrize(
    "page", [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")], ids=lambda page: page.stem
)
def test_each_link_leads_to_a_file_and_a_heading(page):
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', page.read_text("utf-8"))
    for path, anchor in links:
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
