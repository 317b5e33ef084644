from typing import Any

from django import template

from governance.actions.models import Action
from governance.policy import Role
from governance.register import rulebook
from ladder.models import Grade, Work
from ladder.standing import climbs, standing_of

register = template.Library()


@register.simple_tag(takes_context=True)
def record_of(context: template.Context, action: Action) -> dict[str, Any] | None:
    """What the ladder knows of an action and of its agent, or None where it has nothing to say."""
    book = rulebook.current(action.workspace_id)
    act = book.acts.get(action.act)
    if not (book.workspace.ladder_record and action.agent and act and climbs(act)):
        return None
    return {
        "standing": standing_of(book, action.agent, action.act),
        "work": Work.objects.filter(action=action).first(),
        "grade": Grade.objects.filter(action=action).first(),
        "may_open": context["member"].may_read(Role.MANAGER),
    }
