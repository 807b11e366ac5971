"""`bidforge review`: serve the review pages, or list, show, accept and reject candidates here."""

import argparse
import sys
from pathlib import Path
from textwrap import indent

import numpy as np

from bidforge.bidding.entry import Entry
from bidforge.bidding.notes import format_conditions, note_lines, system_notes
from bidforge.bidding.wording import describe_where, instruction, sentence
from bidforge.bridge.calls import CALL_NAMES, format_calls
from bidforge.bridge.cards import BOARD_VULNERABILITY, format_deal
from bidforge.cli.options import add_json, add_workspace, number, print_json
from bidforge.errors import BidforgeError
from bidforge.match.units import in_units
from bidforge.review import decisions, evidence, lines, queue, undoing
from bidforge.review.desk import Desk
from bidforge.review.submission import assess
from bidforge.store.candidates import ACCEPTED, LIST, WAITING, Candidate
from bidforge.store.opening import open_workspace

NOT_ACCEPTED = 1
DEFAULT_PORT = 8752


def _add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--verdict", type=str.lower, choices=queue.VERDICTS, default=WAITING, help="default: waiting")
    parser.add_argument("--run", default="", help="only the candidates of this run")
    parser.add_argument(
        "--where", "--auction", "--situation", default="", help='an auction such as "1S 2H", or words of a situation'
    )
    parser.add_argument("--convention", default="", metavar="NAME")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=number(int, 0, 65535), default=DEFAULT_PORT, help="0 takes any free one")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; by default, loopback")
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help="answer to this name too")
    add_workspace(parser)
    add_json(parser)
    actions = parser.add_subparsers(dest="action", metavar="ACTION", help="without one, serve the pages")

    def action(name: str, job: str) -> argparse.ArgumentParser:
        sub = actions.add_parser(name, help=job, description=job.capitalize() + ".")
        sub.add_argument("--workspace", type=Path, default=argparse.SUPPRESS, metavar="DIR")
        sub.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
        return sub

    listing = action("list", "list candidates by opening bid and expected gain")
    _add_filters(listing)
    listing.add_argument("--limit", type=number(int, 0), default=20, metavar="N", help="default 20; 0 lists all")
    showing = action("show", "give the evidence on one candidate")
    showing.add_argument("id", metavar="ID", help="a candidate's id, or the start of it")
    showing.add_argument("--optimum", action="store_true", help="work out the ten-deal optimum if it is not stored")
    accepting = action("accept", "validate candidates, and merge those that pass")
    accepting.add_argument("--override", action="store_true", help="accept, and pin, despite a failed statistical test")
    accepting.add_argument("--pin", action="store_true", help="keep later runs from changing the entries")
    for deciding in (accepting, action("reject", "turn candidates down for good")):
        deciding.add_argument("ids", nargs="*", metavar="ID", help="a candidate's id, or the start of it")
        deciding.add_argument("--all", action="store_true", help="every candidate that passes the filters")
        deciding.add_argument("--note", default="", help="stored with the decision")
        _add_filters(deciding)
    action("undo", "take back the latest decision")


def _filter(args: argparse.Namespace) -> queue.Filter:
    return queue.Filter(args.verdict, args.run, args.where, args.convention)


def _headline(item: queue.Item) -> str:
    candidate = item.candidate
    if candidate.change == LIST:
        return system_notes(candidate.lines) if candidate.lines else f"Empty {queue.title(candidate)}."
    return f"{candidate.change.capitalize()}: {sentence(candidate.entry)}"


def _list(desk: Desk, args: argparse.Namespace) -> None:
    items, total = queue.select(desk, _filter(args), count=args.limit or None)
    if args.json:
        print_json([item.to_json() for item in items])
        return
    if items:
        print(f"{'Candidate':12}  {'Verdict':8}  {'A board':>8}  {'Boards':>7}  Gain on those, in {desk.unit}")
    for item in items:
        verdict = item.verdict
        each, gain, margin = in_units(
            np.array([item.expected_gain, verdict.gain, verdict.margin]), desk.database.scoring
        )
        figures = f"{each:+8.4f}  {verdict.frequency:7.3%}  {gain:+.2f} ±{margin:.2f}"
        print(f"{item.candidate.id:12}  {verdict.verdict:8}  {figures}\n{indent(_headline(item), '    ')}")
    print(f"{len(items):,} of {total:,} candidates." if items else "No candidate matches.")


def _told(entry: Entry | None) -> str:
    return instruction(entry) if entry else "No entry: pass."


def _example_json(example: evidence.Example) -> dict[str, object]:
    board = example.board
    tables = {
        name: {"auction": format_calls(result.calls), "contract": result.contract, "score": result.score}
        for name, result in (("with", example.after), ("without", example.before))
    }
    return {"deal": format_deal(board.hands), "vul": BOARD_VULNERABILITY[board.vul], "gain": example.gain, **tables}


def _print_impact(impact: evidence.Impact, unit: str) -> None:
    print(
        f"\nOf {impact.searched:,} boards it changes {impact.changed:,}, winning {impact.won} and losing {impact.lost}."
    )
    for shift in impact.shifts:
        print(f"{shift.boards:6,} at {shift.gain:+.1f}  was: {_told(shift.before)}\n{'':16}now: {_told(shift.after)}")
    for example in (*impact.wins, *impact.losses):
        board = example.board
        print(f"\n{example.gain:+g} {unit}, vulnerable {BOARD_VULNERABILITY[board.vul]}: {format_deal(board.hands)}")
        for name, result in (("with", example.after), ("without", example.before)):
            print(f"  {name:8}{format_calls(result.calls)}: {result.contract}")


def _line_json(line: lines.Line) -> dict[str, object]:
    before = {CALL_NAMES[call]: share for call, share in line.commonest_before()}
    conditions = format_conditions(line.entry.conditions)
    return {
        "id": line.entry.id,
        "call": line.entry.call,
        "conditions": conditions,
        "share": line.share,
        "before": before,
    }


def _print_lines(found: list[lines.Line]) -> None:
    print(f"\n{'Of the hands':>12}  {'They called before':24}Line")
    for line, text in zip(found, note_lines([line.entry for line in found]), strict=True):
        before = ", ".join(f"{CALL_NAMES[call]} {share:.0%}" for call, share in line.commonest_before())
        print(f"{line.share:12.1%}  {before:24}{text}")


def _shown_json(desk: Desk, item: queue.Item) -> dict[str, object]:
    found = {"lines": list(map(_line_json, lines.lines_of(desk, item)))} if item.candidate.change == LIST else {}
    if item.candidate.is_auction_list:
        return dict(found)
    impact = evidence.impact(desk, item)
    shifts = [vars(s) | {"before": s.before and s.before.id, "after": s.after and s.after.id} for s in impact.shifts]
    boards = {name: list(map(_example_json, getattr(impact, name))) for name in ("wins", "losses")}
    listed = item.candidate.lines or evidence.placement(desk.database, item.candidate.entry)[0]
    return {"list": [entry.id for entry in listed], "shifts": shifts, **boards, **found}


def _print_evidence(desk: Desk, item: queue.Item) -> None:
    if item.candidate.change == LIST:
        _print_lines(lines.lines_of(desk, item))
    else:
        listed, place = evidence.placement(desk.database, item.candidate.entry)
        print("\nIts list:")
        for count, other in enumerate(listed):
            print(f"{'>' if count == place else ' '}{count + 1:3}. {instruction(other)}")
    if not item.candidate.is_auction_list:
        _print_impact(evidence.impact(desk, item), desk.unit)


def _show(desk: Desk, args: argparse.Namespace) -> None:
    item = queue.find(desk, [args.id])[0]
    candidate, history = item.candidate, queue.history(desk, item.candidate.id)
    if args.optimum and (tested := evidence.with_test_board(desk, item)):
        candidate = tested
    optimum = evidence.optimum(desk, candidate) if args.optimum and candidate.test_deal else candidate.optimum
    if args.json:
        more = {"test_deal": candidate.test_deal, "optimum": optimum, "history": list(map(queue.verdict_json, history))}
        print_json(item.to_json() | more | _shown_json(desk, item))
        return
    print(describe_where(candidate.entry) if candidate.change == LIST else _headline(item))
    if old := evidence.replaced(desk.database, [item]).get(candidate.id):
        print(f"In place of: {instruction(old)}")
    print(f"\nCandidate {candidate.id}, by {candidate.method}, from run {candidate.run}.")
    entry = candidate.entry
    if item.verdict.verdict == WAITING:
        outcome = assess(desk.workspace, item.candidate)
        entry = entry if args.optimum else outcome.candidates[0].entry
        print(f"Against version {outcome.verdicts[0].parent}, {outcome.verdicts[0].reason}.")
        if outcome.merge and not outcome.faulty:
            print(f"The whole database: {desk.worded(outcome.merge.gain)}.{decisions.hiding(outcome.merge.hidden)}")
    if entry.test_hand:
        print(f"Test hand: {entry.test_hand} after {entry.test_auction or 'no call'}, vulnerable {entry.test_vul}.")
    print(f"Ten-deal optimum: {optimum or 'not worked out; add --optimum.'}")
    _print_evidence(desk, item)
    print()
    for past in history:
        note = f" Note: {past.note}" if past.note else ""
        print(f"{past.time.astimezone():%Y-%m-%d %H:%M}  {past.verdict} ({past.by}): {past.reason}.{note}")


def _chosen(desk: Desk, args: argparse.Namespace) -> list[Candidate]:
    if args.all == bool(args.ids) or (args.ids and _filter(args) != queue.Filter()):
        raise BidforgeError("give the ids of candidates, or --all with any filters")
    items = queue.select(desk, _filter(args))[0] if args.all else queue.find(desk, args.ids)
    return [item.candidate for item in items]


def _decide(desk: Desk, args: argparse.Namespace) -> int:
    if args.action == "accept":
        decision = decisions.accept(desk, _chosen(desk, args), override=args.override, pin=args.pin, note=args.note)
    else:
        decision = (
            undoing.undo(desk) if args.action == "undo" else decisions.reject(desk, _chosen(desk, args), args.note)
        )
    if args.json:
        print_json(decision.to_json())
    else:
        for verdict in decision.verdicts if len(decision.verdicts) > 1 else ():
            print(f"{verdict.candidate}  {verdict.verdict}: {verdict.reason}")
        print(decision.summary + " Add --override to accept despite the test." * bool(decision.overridable))
    return NOT_ACCEPTED * (args.action == "accept" and any(v.verdict != ACCEPTED for v in decision.verdicts))


def _serve(desk: Desk, args: argparse.Namespace) -> None:
    from bidforge.web.serving import serve  # the other actions do without Flask

    def announce(url: str) -> None:
        if args.json:
            print_json({"url": url})
        else:
            print(f"Reviewing {desk.workspace.path} at {url} (Ctrl-C stops).")
        sys.stdout.flush()

    serve(desk, args.host, args.port, args.allow_host, announce)


def run(args: argparse.Namespace) -> int | None:
    action = {None: _serve, "list": _list, "show": _show}.get(args.action, _decide)
    return action(Desk(open_workspace(args.workspace)), args)
