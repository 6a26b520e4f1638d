"""Turning the end of an attempt into its report."""

from enum import Enum
from typing import Any

from ._errors import APIError, LeaseLost
from ._json import given, spell_moment
from ._outcomes import BusinessError, Defer, SystemFailure, UnknownOutcome, Unlock
from ._task import Task
from ._transport import log

_REFUSED_AS_BAD = (400, 403, 404, 409, 413, 422)
# Far more than the engine keeps, so it still finds and masks a secret at its own cut.
_LONGEST_MESSAGE = 50_000


class Ending(Enum):
    COMPLETED = "completed"
    GIVEN_BACK = "given back"
    BUSINESS_ERROR = "business error"
    SYSTEM_ERROR = "system error"  # an unknown outcome too
    LOST = "lost"


def report(task: Task, raised: BaseException | None) -> Ending:
    """Reports what the handler raised, or that it returned, and lets go of the claim."""
    try:
        ending = _report_or_explain(task, raised)
    except LeaseLost as error:
        log.warning("%s: the outcome does not count: %s", describe(task), error)
        return Ending.LOST
    finally:
        task._claim.close()
    log.info("%s: %s", describe(task), ending.value)
    return ending


def describe(task: Task) -> str:
    return f"{task.item.process}/{task.item.stage} {task.item.key or task.item.id}"


def _report_or_explain(task: Task, raised: BaseException | None) -> Ending:
    try:
        if raised is None:
            raised = _send_children(task)
        return _report(task, raised)
    except APIError as error:
        if isinstance(error, LeaseLost) or error.status not in _REFUSED_AS_BAD:
            raise
        problem = str(error)
    except (TypeError, ValueError, AttributeError) as error:  # the handler left something that is not JSON
        problem = str(error)
    message = f"the bot's report was refused: {problem}"
    log.error("%s: %s", describe(task), message)
    if raised is None or isinstance(raised, Defer | Unlock | KeyboardInterrupt):
        # The work may be done, and only its record is missing.
        if raised is not None:
            message += f"; the handler had raised {_name_and_text(raised)}"
        return _fail(task, {"type": "unknown", "code": "bad_result", "message": message[:_LONGEST_MESSAGE]})
    # Only its status or tags can be at fault, so the error stays what it is.
    fault = _fault(raised)
    fault["message"] += f"; its status and tags were not saved: {problem[:_LONGEST_MESSAGE]}"
    return _fail(task, fault)


def _send_children(task: Task) -> BusinessError | None:
    try:
        task._send_children()
    except BusinessError as duplicate:
        log.warning("%s: %s", describe(task), duplicate)
        return duplicate
    return None


def _fail(task: Task, body: dict[str, Any]) -> Ending:
    task._claim.post("fail", body)
    return Ending.BUSINESS_ERROR if body["type"] == "business" else Ending.SYSTEM_ERROR


def _report(task: Task, raised: BaseException | None) -> Ending:
    if isinstance(raised, Unlock):
        task._claim.post("unlock", {"message": str(raised)})
        return Ending.GIVEN_BACK
    if isinstance(raised, KeyboardInterrupt):
        message = "the bot was stopped in the middle of its work"
        task._claim.post("unlock", {"message": message, "interrupted": True})
        return Ending.GIVEN_BACK
    if isinstance(raised, Defer):
        task._claim.post(
            "defer", task._changes() | given(until=spell_moment(raised.until), message=str(raised) or None)
        )
        return Ending.GIVEN_BACK
    if raised is not None:
        # Without the data, since a retry must not start from half a change.
        return _fail(task, task._label_changes() | _fault(raised))
    onward = given(
        skip_until=task.skip_until, next_run=spell_moment(task.next_run), clear_error=task.clear_error
    )
    task._claim.post("complete", task._changes() | onward)
    return Ending.COMPLETED


def _fault(raised: BaseException) -> dict[str, Any]:
    fault: dict[str, Any] = {
        "type": "system",
        "code": type(raised).__name__,
        "message": _name_and_text(raised),
    }
    if isinstance(raised, BusinessError | SystemFailure | UnknownOutcome):
        fault.update(code=str(raised.code or ""), message=str(raised))
    if isinstance(raised, BusinessError):
        fault["type"] = "business"
    elif isinstance(raised, SystemFailure):
        fault["ignore_max_attempts"] = raised.ignore_max_attempts
    elif isinstance(raised, UnknownOutcome) or not isinstance(raised, Exception):  # such as SystemExit
        fault["type"] = "unknown"
    fault["message"] = fault["message"][:_LONGEST_MESSAGE]
    return fault


def _name_and_text(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
