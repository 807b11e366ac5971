"""What flows put on the Prefect server besides their states."""

from collections.abc import Iterable, Mapping

from prefect import get_run_logger

from bidforge.flows.progress import say
from bidforge.flows.tasks import in_flow_run


def report(line: str) -> None:
    """A line of progress, for the terminal and for the flow run's log."""
    say(line)
    if in_flow_run():
        get_run_logger().info(line)


def markdown(title: str, sections: Mapping[str, Iterable[str]]) -> str:
    """A page of the sections that have lines. These are indented, so that users' text stays text."""
    parts = [f"# {title}"]
    for heading, lines in sections.items():
        if text := "\n".join(lines):
            parts += [f"## {heading}", "\n".join(f"    {line}" for line in text.splitlines())]
    return "\n\n".join(parts) + "\n"
