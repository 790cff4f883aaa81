"""The append-only record of a discussion, and what can be read from it."""

from collections import Counter
from datetime import datetime
from typing import Any, Literal, get_args

from pydantic import AliasChoices, BaseModel, Field

from council.deliberation.panel import NOBODY, Panel
from council.deliberation.topic import Topic
from council.inference.requests import Usage

Phase = Literal["opening", "exploration", "debate", "convergence", "vote"]
PHASES: tuple[Phase, ...] = get_args(Phase)
Kind = Literal[
    "phase",
    "hidden_commitment",
    "statement",
    "decision",
    "summary",
    "challenge",
    "recommendation",
    "vote",
]


class Message(Usage):
    """One turn of a discussion, as it is stored."""

    position: int
    phase: Phase
    kind: Kind
    speaker: str
    text: str = ""
    content: dict[str, Any] = {}
    """The validated reply."""
    model: str | None = None

    @property
    def hidden_commitment(self) -> bool:
        return self.kind == "hidden_commitment"

    @property
    def answer(self) -> str | None:
        return self.content.get("answer")


class Transcript(BaseModel):
    """All that has been said in a discussion, in order."""

    discussion_id: str
    started_at: datetime
    topic: Topic = Field(validation_alias=AliasChoices("topic", "matter"))
    """Format 1 stored it as `matter`."""
    panel: Panel
    messages: list[Message] = []

    def of_kind(self, *kinds: Kind) -> list[Message]:
        return [message for message in self.messages if message.kind in kinds]

    @property
    def statements(self) -> list[Message]:
        return self.of_kind("statement")

    @property
    def tokens(self) -> int:
        return sum(message.prompt_tokens + message.output_tokens for message in self.messages)

    @property
    def latest(self) -> dict[str, Message]:
        """Each seat's latest statement of its own view, which a challenge put to it is not."""
        return {one.speaker: one for one in self.statements if not one.content.get("assigned")}

    @property
    def leading_answer(self) -> str | None:
        """None if the question is open, or two answers are level."""
        first, *others = [
            *Counter(one.answer for one in self.latest.values()).most_common(2),
            (None, 0),
        ]
        return first[0] if others and first[1] > others[0][1] else None

    @property
    def challenges(self) -> list[Message]:
        """Those really made: against another seat's stated view, and for a different answer."""
        made, views = [], dict[str, Message]()
        for statement in self.statements:
            name = statement.content.get("challenges", NOBODY)
            target = views.get(name) if name != statement.speaker else None
            if target and (statement.answer is None or statement.answer != target.answer):
                made.append(statement)
            if not statement.content.get("assigned"):
                views[statement.speaker] = statement
        return made

    @property
    def since_summary(self) -> list[Message]:
        summaries = self.of_kind("summary")
        after = summaries[-1].position if summaries else 0
        return [statement for statement in self.statements if statement.position > after]

    @property
    def positions(self) -> list[str]:
        """Each answer that was argued or, on an open question, each seat."""
        return list(dict.fromkeys(one.answer or one.speaker for one in self.statements))

    @property
    def dissenting(self) -> list[Message]:
        """Each seat's latest challenge, or its view where that differs from the leading answer."""
        leading = self.leading_answer
        apart = {one.speaker: one for one in self.latest.values() if one.answer != leading}
        against = {
            one.speaker: one for one in self.challenges if not leading or one.answer != leading
        }
        return sorted((apart | against).values(), key=lambda one: one.position)
