"""The page for editing an entry or writing a new one."""

import re
from dataclasses import replace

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
from bidforge.review import decisions, editing, evidence, lines, list_editing, queue
from bidforge.review.editing import Form
from bidforge.review.submission import assess
from bidforge.review.table import legal_calls
from bidforge.store.candidates import DROP, LIST, Candidate
from bidforge.web.context import desk, given

pages = Blueprint("editing", __name__)
_OWN_PAGE = re.compile(r"/(explore|practice)(\?[!-~]*)?")
_VOCABULARY = {"numbers": NUMBERS, "measures": SUIT_MEASURES, "roles": ROLES[5:], "heights": list(HEIGHTS)}


def _subject() -> tuple[Entry | None, Candidate | None]:
    """The entry being edited, if it is not a new one, and the candidate that it comes from, if any."""
    if "candidate" in request.args:
        candidate = queue.find(desk, [request.args["candidate"]])[0].candidate
        return candidate.entry, candidate
    return editing.entry_of(desk, request.args["entry"]) if "entry" in request.args else None, None


def _whole_list(original: Entry | None, source: Candidate | None) -> Candidate | None:
    """A line of an auction list is edited, and tested, with the rest of it."""
    if source:
        return source if source.change == LIST else None
    return list_editing.current_list(desk, original) if original and original.scope == "list" else None


def _way_back() -> str | None:
    back = request.args.get("back", "")
    return back if _OWN_PAGE.fullmatch(back) else None


def _page(form: Form, original: Entry | None, whole: Candidate | None, **found: object) -> str:
    subject = {name: request.args[name] for name in ("candidate", "entry", "line", "back") if name in request.args}
    form = replace(form, version=form.version or str(desk.workspace.current()))
    shared = {"form": form, "subject": subject, "back": _way_back(), "note": request.form.get("note", ""), **found}
    if whole:
        ids = [line.id for line in whole.lines]
        line = request.args.get("line", ids.index(original.id) + 1 if original and original.id in ids else 0, int)
        return render_template("edit_list.html", whole=whole, line=line, **_VOCABULARY, **shared)
    try:
        rivals = editing.rivals(desk.database, original, form.auction)
    except BidforgeError:  # the auction is mistyped, which the page says
        rivals = []
    removable = original and "entry" in request.args and editing.is_removable(original)
    return render_template(
        "edit.html",
        original=original,
        rivals=rivals,
        reaches=editing.REACHES,
        removable=removable,
        **_VOCABULARY,
        **shared,
    )


@pages.get("/edit")
def edit() -> str:
    (original, source), typed = _subject(), given(Form)
    if whole := _whole_list(original, source):
        return _page(list_editing.form_of_list(whole.lines), original, whole)
    if original:
        return _page(editing.form_of(original), original, None)
    hand, call = parse_hand(typed.hand) if typed.hand else None, parse_call(typed.call) if typed.call else None
    calls, vul = parse_auction(typed.auction), parse_vulnerability(typed.vul)
    if hand is not None and call is None:  # the conditions depend on the call
        asked = {"auction": typed.auction, "hand": typed.hand, "vul": typed.vul, "back": _way_back()}
        return render_template(
            "which_call.html", asked=asked, hand=hand, calls=calls, vul=vul, legal=legal_calls(calls)
        )
    return _page(editing.form_for(desk.database, calls, hand, vul, call), None, None)


@pages.post("/edit/sentence")
def reading() -> str:
    """The form as it now reads, while it is being typed."""
    try:
        return symbols(sentence(editing.read_form(desk.database, given(Form), _subject()[0])))
    except BidforgeError as error:
        return render_template("problem.html", message=str(error))


def _checked(form: Form, original: Entry | None, whole: Candidate | None, candidate: Candidate) -> str:
    outcome = assess(desk.workspace, candidate)
    item = queue.Item(outcome.candidates[0], outcome.verdicts[0])
    if outcome.faulty:
        return _page(form, original, whole, outcome=outcome)
    if whole:
        return _page(form, original, whole, outcome=outcome, lines=lines.lines_of(desk, item))
    other_hand = candidate.entry.test_hand not in ("", item.candidate.entry.test_hand)
    found = {"impact": evidence.impact(desk, item), "removing": candidate.change == DROP, "other_hand": other_hand}
    return _page(form, original, None, outcome=outcome, **found)


@pages.post("/edit")
def save() -> ResponseReturnValue:
    (original, source), form = _subject(), given(Form)
    whole, action = _whole_list(original, source), request.form.get("action", "check")
    note, removing = request.form.get("note", "").strip(), action == "remove"
    try:
        if whole:
            candidate = list_editing.edited_list(desk, form, whole)
        elif original and (removing or (action != "check" and "removing" in request.form)):
            candidate = replace(editing.removal(desk, original.id), parent=form.seen_version(desk))
        else:
            candidate = editing.edited(desk, form, original)
        if action in ("check", "remove"):
            return _checked(form, original, whole, candidate)
        if action == "hold":
            decision = decisions.hold(desk, candidate, note)
        else:
            decision = decisions.accept(desk, [candidate], override=action == "override", note=note, instead_of=source)
    except BidforgeError as error:
        return _page(form, original, whole, problem=str(error)), 400
    if not decision.version and action != "hold":
        return _page(form, original, whole, problem=decision.summary), 409
    flash(decision.summary, "done")
    return redirect(_way_back() or url_for("review.candidate", name=candidate.id), 303)
