"""What the peers are given: council's `classic` prompts, with a finding or a rationale in each reply."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import Field, create_model

from common import Record
from council.inference.grammar import grammar_for
from council.inference.requests import ModelRequest, Reply, Score, chat, schema_of
from council.judging.context import JudgeContext
from council.judging.prompts import JudgePrompts, persona_orders
from council.packs.loading import load_pack
from council.panel.prompts import FINDINGS_TOKENS, PersonaPrompts
from council.subjects.dataset import Dataset, ReadOptions
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import facts_of
from served import Served

_FINDING_FORM = '"findings": [{"reason": "<a few words>", "field": "<its label in the data>"}]'


class _Finding(Reply):
    reason: str
    field: str


class _Scored(Score):
    findings: list[_Finding] = Field(min_length=1, max_length=1)


def _explaining(ask: ModelRequest, reply: type[Reply], form: str) -> ModelRequest:
    user = f"{ask.messages[-1].content.removesuffix('}')}, {form}}}"
    messages = chat(ask.messages[:-1], user)
    return replace(ask, messages=messages, reply=reply, max_tokens=FINDINGS_TOKENS)


def peer_job(file: str, server: Served) -> Record:
    pack = load_pack("crypto")

    def plain(ask: ModelRequest) -> Record:
        own = {name: getattr(ask, name) for name in ("name", "temperature", "max_tokens")}
        own |= {message.role: message.content for message in ask.messages}
        # Given a schema, llama.cpp would spend their tokens on indenting.
        compact = server.is_llama and {"grammar": grammar_for(ask)}
        return own | {"schema": schema_of(ask.reply), "compact": compact}

    def slice_of(subject: Subject, fields: Sequence[str]) -> str:
        return fence([fact.line for fact in facts_of(subject, pack, fields)])

    with ExitStack() as stack:
        subjects = list(Dataset(file, pack, ReadOptions(), stack).subjects(datetime.now(UTC)))
    unread = JudgeContext(pack, [], {}, [])
    verdict = JudgePrompts(pack, plain=False, explained=True).stated_verdict(unread, [], 0)
    reasoned = create_model("Verdict", __base__=verdict.reply, rationale=str)
    judge = plain(_explaining(verdict, reasoned, '"rationale": "<one short sentence>"'))
    return {
        "url": f"{server.root}/v1",
        "key": server.key,
        "model": server.model,
        "takes_n": not server.is_llama,
        "concurrency": server.concurrency,
        "personas": {
            name: one.model_dump(include={"title", "concludes"})
            for name, one in pack.personas.items()
        },
        "pairs": [pair.model_dump() for pair in pack.pairs],
        "orders": persona_orders(list(pack.personas), pack.judge.runs, 0),
        "judge": judge | {"user": judge["user"].removeprefix(unread.in_order([]))},
        "subjects": [
            {
                "data": slice_of(subject, pack.judge.fields),
                "asks": {
                    name: plain(
                        _explaining(
                            PersonaPrompts(pack, name, plain=False).scoring(
                                slice_of(subject, persona.fields)
                            ),
                            _Scored,
                            _FINDING_FORM,
                        )
                    )
                    for name, persona in pack.personas.items()
                },
            }
            for subject in subjects
        ],
    }
