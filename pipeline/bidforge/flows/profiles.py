"""Reading a run's profile from TOML, with the command line's flags on top."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bidforge.errors import BidforgeError, did_you_mean
from bidforge.files import read_text
from bidforge.generate.profile import Profile, Work

_CHOICES = ("method", "merge", "scoring")  # in any letter case


def load_profile(path: Path | None = None, **flags: object) -> Profile:
    """The profile in a file, or the default one. Flags that are not None win, and every path comes back absolute."""
    settings = _located(_read(path), path.parent) if path else {}
    if path:
        if "minutes" in settings and "work" in settings:
            raise BidforgeError(f"{path}: give either minutes or [work], not both")
        _validated(settings, f"{path}: ")
    given = {name: value for name, value in flags.items() if value is not None}
    if "minutes" in given:
        settings.pop("work", None)
    profile = _validated(settings | _located(given, Path()), "")
    if profile.boards_file and not Path(profile.boards_file).is_file():
        raise BidforgeError(f"boards_file: there is no file {profile.boards_file}")
    if profile.solve_share + profile.optimum_share > 0.9:
        raise BidforgeError("solve_share and optimum_share must add up to 0.9 or less, to leave time for the rest")
    return profile


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path, max_megabytes=1))
    except tomllib.TOMLDecodeError as error:
        raise BidforgeError(
            f"{path} is not valid TOML: {error}. Text needs quotes, and a Windows path 'single' ones"
        ) from None
    return settings | {key: settings[key].lower() for key in _CHOICES if isinstance(settings.get(key), str)}


def _located(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The settings with the files that they name looked up in a folder."""
    for key in ("system", "boards_file"):
        value = settings.get(key)
        if not isinstance(value, str):
            continue
        path = folder / Path(value.replace("\\", "/")).expanduser()
        if key == "boards_file" or path.suffix or path.is_file():  # else it names a shipped system
            settings[key] = str(path.resolve())
    return settings


def _validated(settings: dict[str, Any], source: str) -> Profile:
    try:
        return Profile.model_validate(settings, strict=True)
    except ValidationError as error:
        # A misspelt key comes first, since it may be why another is missing.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise BidforgeError(source + _wording(fault)) from None


def _wording(fault: Mapping[str, Any]) -> str:
    *table, key = place = [part for part in fault["loc"] if isinstance(part, str)]  # the rest are places in a list
    name = ".".join(place)
    if fault["type"] == "missing":
        return f"{name} is missing"
    if fault["type"] != "extra_forbidden":
        need = "should be a table, headed [work]" if name == "work" else fault["msg"].removeprefix("Input ")
        return f"{name} {need}, not {fault['input']!r}"
    here, elsewhere = (Work, Profile) if table else (Profile, Work)
    if key in elsewhere.model_fields:
        return f"{key} belongs {'above' if table else 'under'} [work]"
    return f"unknown key {name!r}{did_you_mean(key.lower(), here.model_fields)}"
