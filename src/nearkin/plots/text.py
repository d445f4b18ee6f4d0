"""Users' text in a picture: never markup, never too long, and in a font that has its letters."""

import warnings
from functools import cache
from typing import Any

from matplotlib import font_manager, get_cachedir, rcParams

from nearkin.voting import Rule


def short(text: object, most: int = 40) -> str:
    """The text on one line of at most that many characters. Names often differ only at the end."""
    line = "".join(mark if mark.isprintable() else " " for mark in str(text))
    tail = most // 3
    return line if len(line) <= most else f"{line[: most - tail - 1]}…{line[-tail:]}"


def literal(*texts: str) -> dict[str, Any]:
    """Matplotlib's text properties that show these texts as they are."""
    fonts = {letter: _family_with(letter) for letter in "".join(texts) if not letter.isascii()}
    if lacking := "".join(letter for letter, font in fonts.items() if font is None):
        warnings.warn(
            f"No installed font has the letters {short(lacking, 12)}. Install one, such as Noto, "
            f"and delete the font list in {get_cachedir()}.",
            stacklevel=1,
        )
    families = [*rcParams["font.family"], *dict.fromkeys(filter(None, fonts.values()))]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def k_name(k: int | None) -> str:
    return f"k = {k}" if k else "k = 0 (all rows)"


def p_name(p: float) -> str:
    return f"p = {p:g}".replace("inf", "∞")


def setting_name(rule: Rule, p: float, scale: str | None) -> str:
    """Such as "k = 5, p = 1, standard scale"."""
    return ", ".join([k_name(rule.k), p_name(p), *extras(rule.weights, scale)])


def extras(weights: object, scale: str | None) -> list[str]:
    """The weighting and the scale, where they are not the plain ones."""
    weighting = weights if isinstance(weights, str) else "custom"
    return [f"{weighting} weights"] * (weighting != "uniform") + [f"{scale} scale"] * bool(scale)


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"


def score_name(score: float, has_classes: bool) -> str:
    return f"accuracy {score:.1%}" if has_classes else f"R² {score:.3f}"


@cache
def _family_with(letter: str) -> str | None:
    """An installed font that has the letter. Matplotlib's own lacks Chinese and Hindi, for one."""
    upright = [
        font
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and not font.name.startswith("Last Resort")
    ]
    for font in sorted(upright, key=lambda font: (font.name != "DejaVu Sans", font.name)):
        if font_manager.get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    return None
