"""Answer one event of a hook: guards first, then checks, then what is delivered."""

from collections.abc import Mapping
from dataclasses import replace

from cuecard.delivery import (
    inquiries,
    instructions,
    late,
    mentions,
    responses,
    start,
)
from cuecard.delivery.checks import replies as checks
from cuecard.delivery.hook import Hook
from cuecard.delivery.queries import Recipient
from cuecard.edits import direct
from cuecard.events import (
    AfterTool,
    BeforeTool,
    Caller,
    Compacting,
    Event,
    FileLoaded,
    Finishing,
    Prompt,
    Response,
    Start,
    takes_text,
)
from cuecard.workspace import View, Workspace


def answer(workspace: Workspace, caller: Caller, event: Event, hook: Hook, *, is_visit: bool) -> Response:
    """Answer the event, and any that the context has missed. On a visit, the session belongs to another project."""
    responses.note_skills(workspace.view.ledger, event, caller.context_id)
    if isinstance(event, FileLoaded):
        with workspace.current(workspace.timeouts_until(hook.deadline, with_model=False)) as view:
            instructions.note_reported(view, event.path, hook.recipient(caller))
    if isinstance(event, Prompt) and event.inquiry and not (event.can_tell or caller.context_id.agent):
        # The user is answered, and not the model.
        with workspace.current(workspace.timeouts_until(hook.deadline, with_model=hook.has_model)) as view:
            return Response("\n".join(inquiries.answer(view, event.inquiry, hook.recipient(caller))), blocked=True)
    if isinstance(event, Prompt | Compacting) and not event.can_tell:
        late.put_off(workspace.configure(), caller, event)
    if not (takes_text(event) or isinstance(event, Prompt | BeforeTool | AfterTool | Finishing)):
        return Response()
    hook.room = min(hook.room, caller.room or hook.room)
    missed, receipt = hook.follow(workspace.view.ledger, caller, event, is_visit=is_visit)
    to = replace(hook.recipient(caller), receipt=receipt, is_visitor=is_visit)
    events = [event] if is_visit else [*missed, *hook.with_task(workspace.view.ledger, caller, event)]
    with_model = hook.has_model and any(isinstance(each, Start | Prompt) for each in filter(takes_text, events))
    if not isinstance(event, Finishing):  # so that this event sees the last one, which is stored in the background
        workspace.view.past.catch_up(1 if isinstance(event, Start | Compacting) else 0.2)
    with workspace.current(workspace.timeouts_until(hook.deadline, with_model=with_model)) as view:
        said = [_enforced(view, workspace.environ, caller, event, to, hook)]
        hook.said(said[0].for_model, view.ledger)
        if said[0].blocked:
            return said[0]
        for each in filter(takes_text, events):
            if isinstance(each, Prompt) and each.inquiry and not caller.context_id.agent:
                if each is event and not is_visit:  # and not one that a rewind has brought up again
                    said.append(responses.inquired(view, each.inquiry, to))
                continue
            team = workspace.team if isinstance(each, Prompt) and not is_visit else None
            said += _delivered(view, caller, each, replace(to, team=team, room=hook.room), hook)
    return Response.joined(said)


def _enforced(
    view: View, environ: Mapping[str, str], caller: Caller, event: Event, to: Recipient, hook: Hook
) -> Response:
    """A guard's block or pause of a call that is about to run, or else what the checks say."""
    if isinstance(event, BeforeTool) and not event.has_run:
        block = responses.block(view, caller, event.call, to, direct.block(view, environ, event.call))
        if refusal := block or responses.pause(view, caller, event.call, to, is_daemon=hook.has_model):
            return refusal
    return checks.answer(view, caller, event, to)


def _delivered(view: View, caller: Caller, event: Event, to: Recipient, hook: Hook) -> list[Response]:
    problems: tuple[str, ...] = ()
    if isinstance(event, Start) and not event.standing:  # a host with standing text has a block for it
        event, problems = start.with_local_context(event, caller, view.project, hook.variables)
    if isinstance(event, Prompt):
        event = mentions.with_files(event, caller.folder, view.project.root)
    response = responses.answer(view, caller, event, to)
    hook.said(response.for_model, view.ledger)
    return [response, Response(remarks=problems)]
