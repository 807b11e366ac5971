"""The decorators that compile hot functions, and the cache that keeps the result between runs."""

import hashlib
import os
import re
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np

from bidforge.caches import cache_folder

Record = Any  # one element of a structured array; the dtype beside each use names its fields

# Kernels pass these where a narrower integer or a literal would compile a second copy of the function that they call.
as_int = cast(Callable[[Any], int], np.int64)
YES, NO = cast(bool, np.True_), cast(bool, np.False_)

_SOURCE_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from (bidforge[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_interpreted = False
_formulas: list[Callable[..., Any]] = []  # not yet made known to the compiler


def interpret() -> None:
    """Run the kernels imported from now on as plain Python.

    For one auction that is quicker than loading the compiler. The matcher keeps to int64 and float64
    without fast-math, so both ways give the same result.
    """
    global _interpreted
    _interpreted = True
    np.seterr(over="ignore")  # hashes wrap around


@cache
def _source(module: str) -> bytes:
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_bytes() if path.is_file() else b""


@cache
def _imports(module: str) -> list[str]:
    """What a module imports from this package. A name that follows `import` may be a module too."""
    found = []
    for outer, names in _IMPORT.findall(_source(module).decode()):
        found += [outer] if _source(outer) else [f"{outer}.{name}" for name in re.findall(r"\w+", names)]
    return found


@cache
def _fingerprint(module: str) -> str:
    """A digest of a module and of all it imports from this package.

    numba notices a change only in a function's own file, and would go on running stale callees.
    """
    parts = [_source(module), *(_fingerprint(name).encode() for name in _imports(module))]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def _compile[F: Callable[..., Any]](function: F, **options: bool) -> F:
    if _interpreted:
        return function
    import numba
    import numba.extending

    while _formulas:
        numba.extending.register_jitable(_nrt=False, forceinline=True)(_formulas.pop())
    config: Any = numba.config
    config.SLP_VECTORIZE = 1  # works on the four suits at once; it changes no result
    # A table is passed wherever an auction is expected, which numba allows but warns of.
    warnings.filterwarnings("ignore", "(?s).*considered a subtype", numba.NumbaExperimentalFeatureWarning)
    name = f"{_fingerprint(function.__module__)}/{'inlined' if options['forceinline'] else 'called'}"
    # With no folder there is no cache: left to itself, numba would choose one that no fingerprint guards.
    folder = cache_folder(name, os.environ.get("NUMBA_CACHE_DIR"))
    theirs, config.CACHE_DIR = config.CACHE_DIR, str(folder or "")
    try:
        jit: Any = numba.njit
        usual = {"cache": bool(folder), "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        return cast(F, jit(**usual, **options)(function))
    finally:
        config.CACHE_DIR = theirs


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that allocates nothing. Without reference counting, passing arrays is free."""
    return _compile(function, _nrt=False, forceinline=False)  # or it would inherit its caller's choice


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A kernel that is merged into its callers: for small functions on the hottest paths."""
    return _compile(function, _nrt=False, forceinline=True)


def formula[F: Callable[..., Any]](function: F) -> F:
    """A line of arithmetic that stays plain Python, for numbers and arrays alike, and that kernels may call too."""
    _formulas.append(function)
    return function


def out_of_line[F: Callable[..., Any]](function: F) -> F:
    """An inlined function as an ordinary kernel, for callers that would only be slower to compile with it merged in."""
    return kernel(getattr(function, "py_func", function))


def allocating[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that creates arrays."""
    return _compile(function, forceinline=False)
