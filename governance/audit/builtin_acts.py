from uuid import UUID

from governance.actions.models import Action
from governance.audit import erasure
from governance.execution.handlers import builtin
from governance.ledger.actors import Actor
from governance.runtime.errors import Forbidden

ID = {"type": "string", "pattern": "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"}


@builtin(
    erasure.ACT,
    kind="govern",
    risk="high",
    reversible=False,
    external=False,
    title="Erase content",
    description="Removes for good what these actions said. Who proposed and decided each one stays on record.",
    summary="Erase content for good: {why}",
    proposers=["handrail.owner"],
    schema={
        "type": "object",
        "properties": {
            "why": {"type": "string", "title": "Why", "minLength": 1, "maxLength": 300},
            "actions": {
                "type": "array",
                "title": "Actions to erase",
                "items": ID,
                "minItems": 1,
                "maxItems": erasure.MOST_PER_ORDER,
            },
        },
        "required": ["actions", "why"],
        "additionalProperties": False,
    },
)
def erase_content(order: Action) -> dict[str, int]:
    if not order.person:
        raise Forbidden("Only a person can order an erasure.")
    wanted = [UUID(text) for text in order.arguments["actions"]]
    owner = Actor("person", order.decided_by.removeprefix("person:"))
    erased = erasure.erase(order.workspace_id, wanted, actor=owner, order=str(order.pk))
    return {"erased": erased, "skipped": len(wanted) - erased}
