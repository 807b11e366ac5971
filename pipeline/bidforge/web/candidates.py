"""The pages for runs, the queue and one candidate, and the decisions made on them."""

from flask import Blueprint, flash, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bidforge.errors import BidforgeError
from bidforge.review import decisions, evidence, queue
from bidforge.review.desk import SAMPLE_BOARDS, WIDE_SAMPLE_BOARDS
from bidforge.review.progress import morning_report, stages
from bidforge.store.candidates import ACCEPTED
from bidforge.web.charts import chart
from bidforge.web.context import desk, given, wants_json
from bidforge.web.showing import signed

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
        strength=chart({"": {stage.version: stage.strength for stage in versions}}, lambda value: signed(value, 2)),
        par=chart({"": figure("par")}, "{:.2f}".format),
        gaps=chart(gaps, "{:.0%}".format),
    )


@pages.get("/queue")
def listing() -> str:
    wanted, page, problem = given(queue.Filter), min(max(request.args.get("page", 1, int), 1), 10**6), ""
    try:
        items, total = queue.select(desk, wanted, (page - 1) * PAGE, PAGE)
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
        undoable=decisions.undoable(desk),
    )


@pages.get("/candidates/<name>")
def candidate(name: str) -> str:
    item, wanted = queue.find(desk, [name])[0], given(queue.Filter)
    listed, place = evidence.placement(desk.database, item.candidate.entry)
    return render_template(
        "candidate.html",
        replaced=evidence.replaced(desk.database, [item]).get(item.candidate.id),
        item=item,
        listed=listed,
        place=place,
        wanted=wanted,
        following=queue.following(desk, wanted, item),
        history=queue.history(desk, item.candidate.id),
        undoable=decisions.undoable(desk),
        overridable="refused" in request.args,
    )


@pages.get("/candidates/<name>/boards")
def boards(name: str) -> str:
    item, wide = queue.find(desk, [name])[0], "wide" in request.args
    impact = evidence.impact(desk, item, WIDE_SAMPLE_BOARDS if wide else SAMPLE_BOARDS)
    wider = None if wide else url_for(".boards", name=name, wide=1)
    return render_template("impact.html", impact=impact, entry=item.candidate.entry, wider=wider)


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
        return decisions.undo(desk)
    everything, note = "all" in request.form, request.form.get("note", "").strip()
    items = queue.select(desk, given(queue.Filter))[0] if everything else queue.find(desk, request.form.getlist("id"))
    if everything and len(items) != request.form.get("all", type=int):
        raise BidforgeError("the queue has changed since this page was loaded: load it again")
    chosen = [item.candidate for item in items]
    if action == "reject":
        return decisions.reject(desk, chosen, note)
    if action == "validate" and len(chosen) == 1:
        return decisions.hold(desk, chosen[0], note)
    if action in ("accept", "override"):
        return decisions.accept(desk, chosen, override=action == "override", pin="pin" in request.form, note=note)
    raise BidforgeError(f"unknown action {action[:30]!r}")


@pages.post("/decisions")
def decide() -> ResponseReturnValue:
    """Answers the queue's script with JSON, and a candidate's form with the page to see next."""
    action, wanted = request.form.get("action", ""), given(queue.Filter)
    decision = _decision(action)
    if wants_json():
        return jsonify(**decision.to_json(), undoable=decisions.undoable(desk))
    verdict, query = decision.verdicts[0], wanted.changes()
    refused = action in ("accept", "override") and verdict.verdict != ACCEPTED
    flash(decision.summary, "problem" if refused else "done")
    if refused or action in ("undo", "validate"):
        query |= {"refused": "1"} if decision.overridable else {}
        return redirect(url_for(".candidate", name=verdict.candidate, **query), 303)
    following = request.form.get("next")
    return redirect(url_for(".candidate", name=following, **query) if following else url_for(".listing", **query), 303)
