"""What the exported pages share."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from bidforge.bridge.cards import SUIT_SYMBOLS

_BID = re.compile(r"\b([1-7])([CDHS])\b")


def symbols(text: str) -> Markup:
    """Text as text, with suit symbols in its bids."""
    return Markup(
        _BID.sub(lambda bid: f'{bid[1]}<i class="{bid[2]}">{SUIT_SYMBOLS["CDHS".index(bid[2])]}</i>', escape(text))
    )


def render(template: str, **values: Any) -> Iterator[str]:
    """A template of this folder, piece by piece."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["symbols"] = symbols
    return environment.get_template(template).generate(values)
