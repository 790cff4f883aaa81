"""The course of a discussion. The moderator steers it, and the rules here hold whatever it says."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from time import monotonic_ns
from typing import Any

from council.deliberation.panel import MODERATOR
from council.deliberation.prompts import Prompts
from council.deliberation.transcript import PHASES, Kind, Message, Phase, Transcript
from council.inference.loop import gather
from council.inference.model import Model, ServerLease
from council.inference.requests import ModelRequest, ModelResponse, Usage


class Discussion:
    """A moderated discussion, phase by phase.

    Its course depends only on its messages, so a stored transcript is played back to resume it.
    """

    def __init__(
        self,
        stored: Transcript,
        models: Mapping[str, Model],
        on_message: Callable[[Message, bool], None],
    ) -> None:
        """`on_message` is told of each message, and whether it is new."""
        self.transcript = stored.model_copy(update={"messages": []})
        self._earlier = list(stored.messages)
        self._panel = stored.panel
        self._models = models
        self._on_message = on_message
        self._prompts = Prompts(self.transcript)
        self._phase: Phase = "opening"
        self._begun = monotonic_ns()

    async def hold(self, phase: Phase) -> None:
        """Call it with each phase in order. A failed call raises, and never counts as a view."""
        self._phase = phase
        self._add("phase", MODERATOR, phase.capitalize())
        if phase == "opening":
            await self._open()
        elif phase == "vote":
            await self._vote()
        else:
            await self._discuss(phase)
            if phase == "debate":
                await self._make_up_challenges()

    @property
    def _out_of_tokens(self) -> bool:
        return self.transcript.tokens >= self._panel.max_tokens

    async def _open(self) -> None:
        seats, prompts = self._panel.seats, self._prompts
        commitments = {}
        if self._panel.hidden_position_protocol:
            said = await self._hear(
                "hidden_commitment", {seat: prompts.commitment(seat) for seat in seats}
            )
            commitments = {message.speaker: message.text for message in said}
        requests = {seat: prompts.opening_statement(seat, commitments.get(seat)) for seat in seats}
        await self._hear("statement", requests)

    async def _discuss(self, phase: Phase) -> None:
        for turn in range(self._turns_for(phase)):
            if self._out_of_tokens:
                return
            decision = await self._moderate()
            # Only ever to the next phase, and not before this one has had a turn.
            if turn and decision["phase_transition"] in PHASES[PHASES.index(phase) + 1 :]:
                return
            speaker, target = self._speaker(decision["next_speaker"]), decision["challenge_target"]
            challenger = self._panel.devils_advocate or speaker
            just_spoke = self.transcript.statements[-1].speaker == challenger
            if (
                decision["inject_challenge"]
                and target in self._panel.seats
                and target != challenger
                and not just_spoke
            ):
                await self._put_challenge(challenger, target)
            else:
                await self._hear("statement", {speaker: self._prompts.turn(speaker, phase)})

    def _turns_for(self, phase: Phase) -> int:
        """An even share of what is left, once a round for missing challenges is set aside."""
        missing = self._missing_challenges() if phase != "convergence" else 0
        aside = missing and missing + len(self._panel.seats) - 1
        left = self._panel.max_turns - len(self.transcript.statements) - aside
        return left // (PHASES.index("vote") - PHASES.index(phase))

    def _missing_challenges(self) -> int:
        return max(0, self._panel.min_challenges - len(self.transcript.challenges))

    async def _make_up_challenges(self) -> None:
        challenger = self._panel.devils_advocate
        if not challenger or not (missing := self._missing_challenges()):
            return
        others = [seat for seat in self._panel.seats if seat != challenger]
        leading = self.transcript.leading_answer
        targets = [
            seat for seat in others if self.transcript.latest[seat].answer == leading
        ] or others
        for turn in range(missing):
            if await self._ready_for_a_turn():
                await self._put_challenge(challenger, targets[turn % len(targets)])
        for seat in others:
            if await self._ready_for_a_turn():
                await self._hear("statement", {seat: self._prompts.turn(seat, "debate")})

    async def _ready_for_a_turn(self) -> bool:
        if self._summary_is_due and not self._out_of_tokens:
            await self._moderate()
        return not self._out_of_tokens

    @property
    def _summary_is_due(self) -> bool:
        return len(self.transcript.since_summary) >= self._panel.summary_every

    async def _moderate(self) -> dict[str, Any]:
        due = self._summary_is_due
        # A small moderator asks for the same challenge at every turn.
        has_challenged = any(
            one.phase == self._phase for one in self.transcript.of_kind("challenge")
        )
        overruled = {"inject_challenge": False} if has_challenged else {}
        (decision,) = await self._hear(
            "decision", {MODERATOR: self._prompts.decision(self._phase, due)}, **overruled
        )
        if due:
            self._add("summary", MODERATOR, decision.content["summary"])
        return decision.content

    def _speaker(self, chosen: str) -> str:
        """The moderator's choice, unless that seat just spoke or is two turns ahead of another."""
        spoke = [statement.speaker for statement in self.transcript.statements]
        quietest = min((seat for seat in self._panel.seats if seat != spoke[-1]), key=spoke.count)
        return (
            chosen
            if chosen != spoke[-1] and spoke.count(chosen) < spoke.count(quietest) + 2
            else quietest
        )

    async def _put_challenge(self, seat: str, target: str) -> None:
        titles = [self._panel.seats[name].title for name in (seat, target)]
        self._add(
            "challenge",
            MODERATOR,
            "{}, make the case against {}.".format(*titles),
            {"seat": seat, "target": target},
        )
        await self._hear("statement", {seat: self._prompts.challenge(seat, target)}, assigned=True)

    async def _vote(self) -> None:
        (proposal,) = await self._hear(
            "recommendation", {MODERATOR: self._prompts.recommendation()}
        )
        await self._hear(
            "vote", {seat: self._prompts.vote(seat, proposal) for seat in self._panel.seats}
        )

    async def _hear(
        self, kind: Kind, requests: dict[str, ModelRequest], **marks: bool
    ) -> list[Message]:
        """Those who are asked together are blind to each other's replies."""
        at = len(self.transcript.messages)
        stored = len(self._earlier[at : at + len(requests)])
        answers = await gather(self._ask(*one, at) for one in list(requests.items())[stored:])
        said = [self._add(kind, speaker) for speaker in list(requests)[:stored]]
        for speaker, answer in zip(list(requests)[stored:], answers, strict=True):
            cost = answer.call.model_dump(include={"model", *Usage.model_fields})
            said.append(
                self._add(kind, speaker, _text_of(answer.reply), answer.reply | marks, **cost)
            )
        return said

    async def _ask(self, speaker: str, request: ModelRequest, position: int) -> ModelResponse:
        priority = (self._begun, position)  # An earlier discussion ends before a later one begins.
        with ServerLease(priority, self._prompts.opening) as lease:
            return await self._models[speaker].answer(replace(request, run=position), lease)

    def _add(
        self,
        kind: Kind,
        speaker: str,
        text: str = "",
        content: dict[str, Any] | None = None,
        **cost: Any,
    ) -> Message:
        at = len(self.transcript.messages)
        new = at >= len(self._earlier)
        message = (
            Message(
                position=at + 1,
                phase=self._phase,
                kind=kind,
                speaker=speaker,
                text=text,
                content=content or {},
                **cost,
            )
            if new
            else self._earlier[at]
        )
        self.transcript.messages.append(message)
        self._on_message(message, new)
        return message


def _text_of(reply: dict[str, Any]) -> str:
    texts = [claim["text"] for claim in reply.get("claims", ())]
    claims = [text for at, text in enumerate(texts) if text not in " ".join(texts[:at])]
    own = (reply.get(key, "") for key in ("position", "recommendation", "reason"))
    return " ".join(" ".join((*claims, *own)).split())
