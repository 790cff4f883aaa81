"""What the peers are given: council's own `classic` prompts, schemas and room, word for word."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime

from common import Record
from council.inference.grammar import grammar_for
from council.inference.requests import ModelRequest, schema_of
from council.judging.context import JudgeContext
from council.judging.prompts import JudgePrompts, persona_orders
from council.packs.loading import load_pack
from council.panel.prompts import PersonaPrompts
from council.subjects.dataset import Dataset, ReadOptions
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import facts_of
from served import Served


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
    judge = plain(JudgePrompts(pack, plain=False).stated_verdict(unread, [], 0, explain=True))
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
                        PersonaPrompts(pack, name, plain=False).scoring(
                            slice_of(subject, persona.fields), explain=True
                        )
                    )
                    for name, persona in pack.personas.items()
                },
            }
            for subject in subjects
        ],
    }
