"""Reading system files line by line, into notes that still have their variables and switches."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from bidforge.bidding.entry import BOOK, CONVENTION, LAST_RESORT
from bidforge.errors import BidforgeError, EntryError, did_you_mean
from bidforge.files import DATA, read_text

SYSTEMS = DATA / "systems"
SUFFIX = ".bids"
MAX_MEGABYTES, MAX_LINE, MAX_DEPTH, MAX_FILES = 8, 2000, 10, 200
MAX_CONVENTIONS, MAX_DEFINITIONS = 500, 2000

_SCOPE_CLAUSES = ("with", "unless", "for", "when")
FLAGS = ("artificial", "alert", "optional", "pinned", "replaces")
_ENTRY_CLAUSES = (*_SCOPE_CLAUSES, *FLAGS, "forcing", "shows", "agrees", "tag", "share", "hand", "auction", "vul")
_STATEMENTS = ("system", "extends", "include", "convention", "switch", "define", "opening", "after", "remove")
_SECTIONS = {"standard": BOOK, "last resort": LAST_RESORT}
_LINE = re.compile(r'([^"#]*)(?:"([^"]*)")?([^"#]*)(?:#.*)?')
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*")
_PLAIN = str.maketrans("“”„", '"""', "\ufeff\u200b")


@dataclass(frozen=True)
class Convention:
    name: str
    description: str
    on: bool
    rivals: tuple[str, ...] = ()  # cannot be on together with it
    needs: tuple[str, ...] = ()  # it is off while any of these is


@dataclass(frozen=True)
class Scope:
    """What a line takes from its section and its heading, and adds to with its own clauses."""

    convention: str = ""
    tier: int = BOOK
    last: bool = False  # tried after the rest of the standard book
    general: bool = False  # and after even those, as a rule that other lines may override altogether
    patterns: tuple[str, ...] = ()
    heading: str = ""  # where the patterns are written
    needed: tuple[tuple[str, ...], ...] = ()  # of each group of conventions, one must be on
    barred: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()  # on suit variables
    conditions: str = ""

    def within(self, clauses: dict[str, str]) -> Scope:
        if clauses.keys().isdisjoint(_SCOPE_CLAUSES):
            return self
        return replace(
            self,
            needed=self.needed + tuple(_names(group) for group in _items(clauses.get("with", ""))),
            barred=self.barred + _names(clauses.get("unless", "")),
            limits=self.limits + _items(clauses.get("for", "")),
            conditions=f"{self.conditions},{clauses.get('when', '')}",
        )


@dataclass(frozen=True)
class Line:
    """An entry, a removal or a definition, as written."""

    source: str
    depth: int  # how many `extends` away from the system's own file
    shipped: bool
    scope: Scope
    subject: str  # the call, or the name defined
    conditions: str = ""
    clauses: dict[str, str] = field(default_factory=dict)
    explanation: str = ""
    removes: bool = False


@dataclass
class Notes:
    """Everything in a system's files, bases first."""

    name: str
    conventions: dict[str, Convention] = field(default_factory=dict)
    switches: list[tuple[str, bool, int]] = field(default_factory=list)  # name, on, depth
    definitions: list[Line] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    mentions: dict[str, str] = field(default_factory=dict)  # each convention named, and where first
    files: list[Path] = field(default_factory=list)  # in the order in which they ended


@contextmanager
def located(source: str) -> Iterator[None]:
    """Put a file and line before any message raised inside."""
    try:
        yield
    except BidforgeError as error:
        raise EntryError(f"{source}: {error}") from None


def choose_from(word: str, known: Collection[str], kind: str) -> str:
    if word not in known:
        hint = did_you_mean(word, known) or (f" (use {', '.join(known)})" if 0 < len(known) < 20 else "")
        raise EntryError(f"unknown {kind} {word[:40]!r}{hint}")
    return word


def is_shipped(path: Path) -> bool:
    return path.is_relative_to(SYSTEMS)


def file_text(path: Path) -> str:
    try:
        return path.read_text("utf-8") if is_shipped(path) else read_text(path, MAX_MEGABYTES)
    except OSError as error:
        raise EntryError(f"cannot read {path}: {error.strerror}") from None


def _items(text: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text.split(",") if item.strip())


def _names(text: str) -> tuple[str, ...]:
    return tuple(word for word in text.lower().replace(",", " ").split() if word != "or")


def _name(text: str) -> str:
    if not _NAME.fullmatch(text.lower()):
        raise EntryError(f"{text[:40]!r} is not a name: use letters, digits and dashes")
    return text.lower()


def _clauses(parts: list[str], allowed: Collection[str]) -> dict[str, str]:
    clauses: dict[str, str] = {}
    for part in filter(None, parts):
        word, _, value = part.partition(" ")
        word = choose_from(word.lower(), allowed, "clause")
        if word in clauses:
            raise EntryError(f"{word!r} is given twice")
        if bool(value) == (word in (*FLAGS, "last", "general")):
            raise EntryError(f"{word!r} takes no value: is a ';' missing?" if value else f"{word!r} needs a value")
        clauses[word] = value
    return clauses


def _switch(text: str) -> tuple[str, bool]:
    name, _, state = text.rpartition(" ")
    if not name:
        raise EntryError("write a convention's name, then on or off")
    return _name(name), choose_from(state.lower(), ("on", "off"), "setting") == "on"


class _File:
    """One file being read, with the section and heading that it has reached."""

    def __init__(self, notes: Notes, path: Path, depth: int) -> None:
        self.notes, self.path, self.depth, self.shipped = notes, path, depth, is_shipped(path)
        self.section = self.heading = Scope()

    def read(self, outer: tuple[Path, ...]) -> None:
        label = self.path.name if self.shipped else str(self.path)
        chain = (*outer, self.path.resolve())
        for number, text in enumerate(file_text(self.path).translate(_PLAIN).split("\n"), 1):
            if text.strip()[:1] in ("", "#"):
                continue
            with located(f"{label}:{number}"):
                inner = self._line(text, f"{label}:{number}", chain)
            if inner:
                inner.read(chain)
        self.notes.files.append(self.path)

    def _other_file(self, name: str, chain: tuple[Path, ...], depth: int) -> _File | None:
        name = name.replace("\\", "/").removesuffix(SUFFIX) + SUFFIX
        beside, shipped = self.path.parent / name, SYSTEMS / name.lower()
        found = [path for path in (beside, shipped) if "\0" not in name and len(name) < 250 and path.is_file()]
        if not found:
            known = [path.stem for folder in (self.path.parent, SYSTEMS) for path in folder.glob(f"*{SUFFIX}")]
            raise EntryError(f"there is no file {name[:80]!r}{did_you_mean(name.removesuffix(SUFFIX), known)}")
        path = next((path for path in found if path.resolve() not in chain), None)
        if path is None:
            raise EntryError(f"{name} includes itself")
        if len(chain) >= MAX_DEPTH or len(self.notes.files) >= MAX_FILES:
            raise EntryError(f"a system can have at most {MAX_FILES} files, nested {MAX_DEPTH} deep")
        return None if any(map(path.samefile, self.notes.files)) else _File(self.notes, path, depth)

    def _scope(self, outer: Scope, clauses: dict[str, str], source: str) -> Scope:
        for name in _names(f"{clauses.get('with', '')} {clauses.get('unless', '')}"):
            self.notes.mentions.setdefault(name, source)
        return outer.within(clauses)

    def _section(self, text: str, source: str) -> None:
        name, *parts = (part.strip() for part in text.split(";"))
        name, clauses = name.lower(), _clauses(parts, (*_SCOPE_CLAUSES, "last", "general"))
        last, general = "last" in clauses, "general" in clauses
        if name in _SECTIONS:
            scope = Scope(tier=_SECTIONS[name], last=last, general=general)
        else:
            self.notes.mentions.setdefault(name, source)
            scope = Scope(name, BOOK if last or general else CONVENTION, last, general, needed=((name,),))
        self.section = self.heading = self._scope(scope, clauses, source)

    def _line(self, text: str, source: str, chain: tuple[Path, ...]) -> _File | None:
        """Take in one line. Returns the file that it brings in, if any."""
        if len(text) > MAX_LINE:
            raise EntryError(f"a line can have at most {MAX_LINE} characters")
        written = _LINE.fullmatch(text)
        if not written:
            raise EntryError("a line can have one explanation, between a pair of double quotes")
        notes, prose, text = self.notes, written[2] or "", " ".join(f"{written[1]} {written[3]}".split())
        if text[:1] == "[" and text[-1] == "]":
            self._section(text[1:-1], source)
            return None
        head, *parts = (part.strip() for part in text.split(";"))
        word, _, rest = head.removesuffix(":").partition(" ")
        word = word.lower()
        if word not in _STATEMENTS and ":" not in head:
            hint = did_you_mean(word, _STATEMENTS) or ": an entry is a call, a colon and its conditions"
            raise EntryError(f"cannot read {head[:40]!r}{hint}")
        if word in ("system", "extends", "include", "switch"):
            _clauses(parts, ())
        if word in ("extends", "include"):
            return self._other_file(rest or prose, chain, self.depth + (word == "extends"))
        if word == "system":
            notes.name = (rest or prose or notes.name) if len(chain) == 1 else notes.name
        elif word == "switch":
            name, on = _switch(rest)
            notes.switches.append((name, on, self.depth))
            notes.mentions.setdefault(name, source)
        elif word == "convention":
            (name, on), clauses = _switch(rest), _clauses(parts, ("rivals", "needs"))
            if name in notes.conventions or name in _SECTIONS:
                raise EntryError(f"{name!r} is already declared: write 'switch {name} on' or 'off' to set it")
            if len(notes.conventions) == MAX_CONVENTIONS:
                raise EntryError(f"a system can declare at most {MAX_CONVENTIONS} conventions")
            rivals, needs = _names(clauses.get("rivals", "")), _names(clauses.get("needs", ""))
            notes.conventions[name] = Convention(name, prose, on, rivals, needs)
            notes.mentions = dict.fromkeys(rivals + needs, source) | notes.mentions
        elif word == "define":
            name, equals, conditions = rest.partition("=")
            if not equals:
                raise EntryError("write a definition as 'define NAME = conditions'")
            if len(notes.definitions) == MAX_DEFINITIONS:
                raise EntryError(f"a system can have at most {MAX_DEFINITIONS:,} definitions")
            scope = self._scope(Scope(), _clauses(parts, ("with", "unless")), source)
            notes.definitions.append(Line(source, self.depth, self.shipped, scope, _name(name.strip()), conditions))
        elif word in ("opening", "after"):
            if bool(rest) != (word == "after"):
                raise EntryError("a heading is 'opening' alone, or 'after' and an auction")
            scope = replace(self.section, patterns=tuple(re.split(" or ", rest, flags=re.IGNORECASE)), heading=source)
            self.heading = self._scope(scope, _clauses(parts, _SCOPE_CLAUSES), source)
        elif not self.heading.patterns:
            raise EntryError("an entry needs a heading above it: 'opening', or 'after' and an auction")
        else:
            removes = word == "remove"
            call, _, conditions = (rest if removes else head).partition(":")
            clauses = _clauses(parts, _SCOPE_CLAUSES if removes else _ENTRY_CLAUSES)
            scope = self._scope(self.heading, clauses, source)
            notes.lines.append(
                Line(source, self.depth, self.shipped, scope, call.strip(), conditions, clauses, prose, removes)
            )
        return None


def read_notes(path: Path) -> Notes:
    """A system file, with everything that it extends and includes."""
    notes = Notes(path.stem)
    _File(notes, path, 0).read(())
    for name, source in notes.mentions.items():
        with located(source):
            choose_from(name, [*notes.conventions, *_SECTIONS], "convention")
            if name in _SECTIONS:
                raise EntryError(f"{name!r} is a section, and cannot be switched")
    return notes
