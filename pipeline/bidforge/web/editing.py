"""The page for editing an entry or writing a new one."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bidforge.bidding.entry import HEIGHTS, Entry
from bidforge.bidding.features import NUMBERS, ROLES, SUIT_MEASURES
from bidforge.bidding.wording import sentence
from bidforge.bridge.auction import parse_auction
from bidforge.bridge.calls import parse_call
from bidforge.bridge.cards import parse_hand, parse_vulnerability
from bidforge.errors import BidforgeError
from bidforge.exchange.system_book import symbols
from bidforge.review import decisions, editing, evidence, queue
from bidforge.review.editing import Form
from bidforge.review.submission import assess
from bidforge.store.candidates import Candidate
from bidforge.web.context import desk, given

pages = Blueprint("editing", __name__)
_VOCABULARY = {"numbers": NUMBERS, "measures": SUIT_MEASURES, "roles": ROLES[5:], "heights": list(HEIGHTS)}


def _subject() -> tuple[Entry | None, Candidate | None]:
    """The entry being edited, if it is not a new one, and the candidate that it comes from, if any."""
    if "candidate" in request.args:
        candidate = queue.find(desk, [request.args["candidate"]])[0].candidate
        return candidate.entry, candidate
    return editing.entry_of(desk, request.args["entry"]) if "entry" in request.args else None, None


def _page(form: Form, original: Entry | None, **found: object) -> str:
    try:
        rivals = editing.rivals(desk.database, original, form.auction)
    except BidforgeError:  # the auction is mistyped, which the page says
        rivals = []
    return render_template(
        "edit.html",
        form=form,
        original=original,
        rivals=rivals,
        reaches=editing.REACHES,
        subject={name: request.args[name] for name in ("candidate", "entry") if name in request.args},
        removable=original and "entry" in request.args and editing.is_removable(original),
        **_VOCABULARY,
        **found,
    )


@pages.get("/edit")
def edit() -> str:
    original, typed = _subject()[0], given(Form)
    if original:
        return _page(editing.form_of(original), original)
    hand, call = parse_hand(typed.hand) if typed.hand else None, parse_call(typed.call) if typed.call else None
    calls, vul = parse_auction(typed.auction), parse_vulnerability(typed.vul)
    return _page(editing.form_for(desk.database, calls, hand, vul, call), None)


@pages.post("/edit/sentence")
def reading() -> str:
    """The form as it now reads, while it is being typed."""
    try:
        return symbols(sentence(editing.read_form(desk.database, given(Form), _subject()[0])))
    except BidforgeError as error:
        return render_template("problem.html", message=str(error))


@pages.post("/edit")
def save() -> ResponseReturnValue:
    (original, source), form = _subject(), given(Form)
    action, note = request.form.get("action", "check"), request.form.get("note", "").strip()
    removing = action == "remove" or (action != "check" and "removing" in request.form)
    try:
        candidate = (
            editing.removal(desk, original.id) if removing and original else editing.edited(desk, form, original)
        )
        if action in ("check", "remove"):
            outcome = assess(desk.workspace, [candidate])
            item = queue.Item(outcome.candidates[0], outcome.verdicts[0])
            impact = None if outcome.faulty else evidence.impact(desk, item)
            other_hand = candidate.entry.test_hand not in ("", item.candidate.entry.test_hand)
            return _page(form, original, item=item, impact=impact, removing=removing, other_hand=other_hand)
        if action == "hold":
            decision = decisions.hold(desk, candidate, note)
        else:
            decision = decisions.accept(desk, [candidate], override=action == "override", note=note, instead_of=source)
    except BidforgeError as error:
        return _page(form, original, problem=str(error)), 400
    flash(decision.summary, "done" if decision.version or action == "hold" else "problem")
    refused = {"refused": "1"} if decision.overridable else {}
    return redirect(url_for("review.candidate", name=candidate.id, **refused), 303)  # type: ignore[arg-type]
