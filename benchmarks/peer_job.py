"""What the peers are given: council's own `classic` prompts, schemas and room, word for word."""

from contextlib import ExitStack
from datetime import UTC, datetime

from common import Record
from council.inference.asks import Ask, schema_of
from council.inference.grammar import grammar_for
from council.judging.brief import Brief
from council.judging.prompts import Bench, persona_orders
from council.packs.loading import load_pack
from council.panel.lens import Lens
from council.panel.prompts import PersonaPrompts
from council.subjects.fence import fence
from council.subjects.source import ReadOptions, Source
from council.subjects.wording import facts_of
from served import Served


def peer_job(file: str, server: Served) -> Record:
    pack = load_pack("crypto")

    def plain(ask: Ask) -> Record:
        own = ("name", "system", "user", "temperature", "max_tokens")
        # Given a schema, llama.cpp would spend their tokens on indenting.
        compact = server.is_llama and {"grammar": grammar_for(ask)}
        shape = {"schema": schema_of(ask.reply), "compact": compact}
        return {name: getattr(ask, name) for name in own} | shape

    with ExitStack() as stack:
        subjects = list(Source(file, pack, ReadOptions(), stack).subjects(datetime.now(UTC)))
    unread = Brief(pack.model_copy(update={"pairs": []}), [], {})
    judge = plain(Bench(pack).stated_verdict(unread, [], 0, explain=True))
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
                "data": fence([fact.line for fact in facts_of(subject, pack, pack.judge.fields)]),
                "asks": {
                    name: plain(
                        PersonaPrompts(pack, name, Lens(pack, name, subject).facts).scoring(True)
                    )
                    for name in pack.personas
                },
            }
            for subject in subjects
        ],
    }
