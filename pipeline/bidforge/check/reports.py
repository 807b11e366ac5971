"""A check's report as files: JSON, JUnit XML for CI servers, and one HTML page that needs nothing else."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

from bidforge.bridge.cards import SEATS
from bidforge.check.regression import FAILED, CheckReport
from bidforge.exchange.saving import save_text

_PAGE = Path(__file__).with_name("check_report.html")
_NOT_IN_MARKUP = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _write(path: Path, text: str) -> None:
    save_text(path, [_NOT_IN_MARKUP.sub("\ufffd", text), "\n"])


def write_json(report: CheckReport, path: Path) -> None:
    _write(path, json.dumps(report.to_json(), indent=1, allow_nan=False))


def write_junit(report: CheckReport, path: Path) -> None:
    failures = sum(test.status == FAILED for test in report.tests)
    counts = {"tests": str(len(report.tests)), "failures": str(failures), "errors": "0"}
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(suites, "testsuite", counts, name=f"{report.candidate} against {report.baseline}")
    for test in report.tests:
        case = ElementTree.SubElement(suite, "testcase", classname="bidforge.check", name=test.name)
        text = "\n".join([test.summary, *test.details, *(report.loss_lines() if test.name == "match" else [])])
        if test.status == FAILED:
            ElementTree.SubElement(case, "failure", message=test.summary).text = text
        else:
            ElementTree.SubElement(case, "system-out").text = f"{test.status}: {text}"
    ElementTree.indent(suites)
    _write(path, '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(suites, encoding="unicode"))


def write_html(report: CheckReport, path: Path) -> None:
    from jinja2 import Environment, StrictUndefined  # slow to import

    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    _write(path, pages.from_string(_PAGE.read_text(encoding="utf-8")).render(report=report, seats=SEATS))
