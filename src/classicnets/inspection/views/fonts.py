"""Finding installed fonts that have a text's characters."""

import contextlib
import functools
from collections.abc import Set

from matplotlib import font_manager, ft2font

USUAL = "DejaVu Sans"  # which comes with Matplotlib


@functools.cache
def family_with(character: str) -> str | None:
    if ord(character) in _characters(font_manager.findfont(USUAL)):
        return USUAL
    for path in _installed():
        if ord(character) in _characters(path):
            # Matplotlib refuses a font of bitmaps, such as one of coloured emoji.
            with contextlib.suppress(NotImplementedError):
                return _register(path)
    return None


@functools.cache
def _installed() -> list[str]:
    """Looked up anew, since Matplotlib's own list lacks fonts that came after its first use."""

    def plainness(path: str) -> tuple[bool, bool, str]:
        name = path.rpartition("/")[2].lower()
        styled = any(
            word in name for word in ("bold", "italic", "oblique", "light", "thin", "black")
        )
        return styled, "sans" not in name, name

    return sorted(
        (p for p in font_manager.findSystemFonts() if "LastResort" not in p), key=plainness
    )


@functools.cache
def _characters(path: str) -> Set[int]:
    try:
        return ft2font.FT2Font(path).get_charmap().keys()
    except OSError, RuntimeError:  # a damaged font
        return set()


@functools.cache
def _register(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return ft2font.FT2Font(path).family_name
