"""A feed that was not pulled, as a tool."""

from collections.abc import Iterator
from contextlib import ExitStack

from council.errors import ToolError
from council.feeds.feed import Feed, feed_named
from council.feeds.session import open_session
from council.investigation.tool import Connection, Tool
from council.packs.spec import Pack
from council.settings import Settings
from council.subjects.dataset import Dataset, ReadOptions
from council.subjects.subject import Subject
from council.subjects.wording import facts_of


class FeedTools:
    """The feeds of one scan share a session, and so each service's rate limit."""

    def __init__(self, pack: Pack, settings: Settings) -> None:
        self._pack, self._settings = pack, settings
        self.session = Connection(lambda: open_session(settings))

    def tool(self, name: str) -> Tool:
        feed = feed_named(name)

        async def call(subject: Subject) -> str:
            return await self._read(feed, subject)

        def applies(subject: Subject) -> bool:
            is_pulled = any(
                one.feed == name and one.freshness != "unavailable" for one in subject.feeds
            )
            return subject.has_own_id and not is_pulled and feed.may_be_read(self._settings)

        title = f"{feed.title[0].upper()}{feed.title[1:]}."
        return Tool(
            name, title, call, applies=applies, timeout=self._settings.feed_patience or None
        )

    async def _read(self, feed: Feed, subject: Subject) -> str:
        session = await self.session.get()
        feeds = {one.name: one for one in _with_needs(feed)}.values()
        fetched = await session.read(subject.id, feeds, None, lambda: None)
        state, reading, _ = fetched[feed.name]
        if state.cause:
            raise ToolError(state.cause)
        known = {
            name: reading[name] for name in feed.fields if reading.get(name) not in (None, "", [])
        }
        if not (own := known.keys() & self._pack.fields.keys()):
            return "\n".join(f"{name}: {value}" for name, value in known.items()) or "No entry."
        fields = {name: spec for name, spec in self._pack.fields.items() if name in own}
        with ExitStack() as stack:
            pack = self._pack.model_copy(update={"fields": fields})
            (read,) = Dataset([known], pack, ReadOptions(), stack, judged=False).subjects(
                subject.as_of
            )
        if read.unreadable:
            raise ToolError("; ".join(read.unreadable.values()))
        return "\n".join(fact.line for fact in facts_of(read, self._pack, fields, exact=True))


def _with_needs(feed: Feed) -> Iterator[Feed]:
    for name in feed.needs:
        yield from _with_needs(feed_named(name))
    yield feed
