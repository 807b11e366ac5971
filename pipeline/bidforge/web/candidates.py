"""The pages for runs, the queue and one candidate, and the decisions made on them."""

from typing import Any

from flask import Blueprint, flash, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bidforge.errors import BidforgeError
from bidforge.match.units import in_units
from bidforge.review import decisions, evidence, lines, queue, undoing
from bidforge.review.desk import SAMPLE_BOARDS, WIDE_SAMPLE_BOARDS
from bidforge.review.progress import morning_report, stages
from bidforge.review.submission import assess
from bidforge.store.candidates import ACCEPTED, LIST
from bidforge.web.charts import chart
from bidforge.web.context import desk, given, wants_json
from bidforge.web.showing import signed, statement

PAGE = 50
pages = Blueprint("review", __name__)


@pages.get("/")
def runs() -> str:
    records = desk.workspace.runs()
    versions = stages(desk.workspace.history(), records)

    def figure(name: str) -> dict[int, float]:
        return {stage.version: stage.figures[name] for stage in versions if name in stage.figures}

    gaps = {"left by the book": figure("gaps"), "matched by no entry": figure("unmatched")}
    return render_template(
        "runs.html",
        runs=records[::-1],
        report=morning_report(desk.workspace),
        live=desk.workspace.live_runs(),
        tally=queue.tally(desk),
        strength=chart(
            {"": {s.version: in_units(s.strength, desk.database.scoring) for s in versions}},
            lambda value: signed(value, 2),
        ),
        par=chart({"": figure("par")}, "{:.2f}".format),
        gaps=chart(gaps, "{:.0%}".format),
        plain=chart({"": figure("plain")}, "{:.0%}".format),
    )


@pages.get("/queue")
def listing() -> str:
    wanted, page, problem = given(queue.Filter), min(max(request.args.get("page", 1, int), 1), 10**6), ""
    try:
        total = queue.select(desk, wanted, count=0)[1]
        page = min(page, max(-(-total // PAGE), 1))  # decisions may have emptied the last one
        items = queue.select(desk, wanted, (page - 1) * PAGE, PAGE)[0]
    except BidforgeError as error:
        items, total, problem = [], 0, str(error)
    return render_template(
        "queue.html",
        items=items,
        replaced=evidence.replaced(desk.database, items),
        total=total,
        wanted=wanted,
        problem=problem,
        page=page,
        pages=-(-total // PAGE),
        verdicts=queue.VERDICTS,
        runs=queue.choices(desk, "run")[::-1],
        conventions=queue.choices(desk, "convention"),
        undoable=undoing.undoable(desk),
    )


@pages.get("/candidates/<name>")
def candidate(name: str) -> str:
    item, wanted = queue.find(desk, [name])[0], given(queue.Filter)
    listed, place = (
        ([], 0) if item.candidate.change == LIST else evidence.placement(desk.database, item.candidate.entry)
    )
    return render_template(
        "candidate.html",
        replaced=evidence.replaced(desk.database, [item]).get(item.candidate.id),
        item=item,
        listed=listed,
        place=place,
        wanted=wanted,
        following=request.args.get("next", queue.following(desk, wanted, item)),
        note=request.args.get("note", ""),
        history=queue.history(desk, item.candidate.id),
        undoable=undoing.undoable(desk),
        overridable="refused" in request.args,
    )


@pages.get("/candidates/<name>/boards")
def boards(name: str) -> str:
    item, wide = queue.find(desk, [name])[0], "wide" in request.args
    impact = evidence.impact(desk, item, WIDE_SAMPLE_BOARDS if wide else SAMPLE_BOARDS)
    wider = None if wide else url_for(".boards", name=name, wide=1)
    return render_template(
        "impact.html", impact=impact, entry=item.candidate.entry, whole=item.candidate.change == LIST, wider=wider
    )


@pages.get("/candidates/<name>/test")
def test(name: str) -> str:
    """What accepting it would find."""
    outcome = assess(desk.workspace, queue.find(desk, [name])[0].candidate)
    return render_template("test.html", outcome=outcome)


@pages.get("/candidates/<name>/lines")
def line_table(name: str) -> str:
    item = queue.find(desk, [name])[0]
    return render_template("lines.html", candidate=item.candidate, lines=lines.lines_of(desk, item))


@pages.get("/candidates/<name>/lines/<int:number>")
def line_boards(name: str, number: int) -> str:
    item = queue.find(desk, [name])[0]
    if not 1 <= number <= len(item.candidate.lines):
        raise BidforgeError(f"that candidate has no line {number}")
    examples = lines.boards_for(desk, item, lines.lines_of(desk, item)[number - 1])
    return render_template("line_boards.html", examples=examples)


@pages.get("/candidates/<name>/test-board")
def worked_example(name: str) -> str:
    tested = evidence.with_test_board(desk, queue.find(desk, [name])[0])
    if tested is None:
        return render_template("test_board.html")
    board, calls = evidence.board_of(tested)
    optimum = evidence.optimum(desk, tested) if "solve" in request.args else tested.optimum
    return render_template("test_board.html", name=name, board=board, calls=calls, optimum=optimum)


def _decision(action: str) -> decisions.Decision:
    if action == "undo":
        return undoing.undo(desk, request.form.get("undoes", ""))
    everything, note = "all" in request.form, request.form.get("note", "").strip()
    items = queue.select(desk, given(queue.Filter))[0] if everything else queue.find(desk, request.form.getlist("id"))
    if everything and len(items) != request.form.get("all", type=int):
        raise BidforgeError("the queue has changed since this page was loaded: load it again")
    chosen = [item.candidate for item in items]
    seen = dict(zip(request.form.getlist("id"), request.form.getlist("seen"), strict=False))
    if action == "reject":
        return decisions.reject(desk, chosen, note, seen)
    if action == "validate" and len(chosen) == 1:
        return decisions.hold(desk, chosen[0], note)
    if action in ("accept", "override"):
        override, pin = action == "override", "pin" in request.form
        return decisions.accept(desk, chosen, override=override, pin=pin, note=note, seen=seen)
    raise BidforgeError(f"unknown action {action[:30]!r}")


@pages.post("/decisions")
def decide() -> ResponseReturnValue:
    """Answers the queue's script with JSON, and a candidate's form with the page to see next."""
    action, wanted = request.form.get("action", ""), given(queue.Filter)
    query, note, following = wanted.changes(), request.form.get("note", ""), request.form.get("next", "")
    # A refusal moves a candidate down the queue, so the page that shows it again is told what came next.
    again: dict[str, Any] = query | {"name": request.form.get("id"), "note": note or None, "next": following}
    try:
        decision = _decision(action)
    except BidforgeError as error:
        if wants_json() or not again["name"]:
            raise
        flash(statement(str(error)), "problem")
        return redirect(url_for(".candidate", **again), 303)
    if wants_json():
        last = undoing.undoable(desk)
        return jsonify(**decision.to_json(), undoable=last.words if last else "", undoes=last.stamp if last else "")
    refused = action in ("accept", "override") and decision.verdicts[0].verdict != ACCEPTED
    flash(decision.summary, "problem" if refused else "done")
    if refused or action == "validate":
        return redirect(url_for(".candidate", **again, refused="1" if decision.overridable else None), 303)
    if action == "undo":
        following = decision.verdicts[0].candidate if decision.verdicts else request.form.get("id", "")
    return redirect(url_for(".candidate", name=following, **query) if following else url_for(".listing", **query), 303)
