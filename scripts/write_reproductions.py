"""Fill docs/reproductions.md from experiments/: python -m scripts.write_reproductions

What lies between <!-- NAME --> and <!-- end --> is replaced.
"""

import re
from pathlib import Path

from classicnets.studies.findings import Findings

PAGE = Path(__file__).parents[1] / "docs/reproductions.md"
BLOCK = re.compile(r"<!-- ((?!end )\w+) -->\n.*?<!-- end -->", re.S)


def filled(page: str) -> str:
    return BLOCK.sub(lambda m: f"<!-- {m[1]} -->\n{_section(m[1])}<!-- end -->", page)


def _section(name: str) -> str:
    findings = Findings.ours(name)
    return f"### `{name}`: {findings.experiment.title}\n\n{findings.markdown()}"


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text("utf-8")), "utf-8")
