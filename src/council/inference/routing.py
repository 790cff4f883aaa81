"""Which request goes next, and to which server."""

import asyncio
import heapq
from collections import OrderedDict
from dataclasses import dataclass, field
from itertools import count

from council.inference.model import ServerLease
from council.inference.server import Server

_REMEMBERED_PREFIXES = 10_000
_MOST_WAITING_FOR_ONE = 8
_HEAVY_PLACES = 4


@dataclass(order=True)
class _Request:
    priority: tuple[int, ...]
    arrival: int
    prefix: int = field(compare=False)
    weight: int = field(compare=False)
    avoid: Server | None = field(compare=False)
    granted: asyncio.Future[Server] = field(compare=False)


class Router:
    """Gives each request the least loaded server, or the one that holds its prompt's prefix."""

    def __init__(self, servers: list[Server]) -> None:
        self.servers = servers
        self._queue: list[_Request] = []
        self._arrivals = count()
        self._holders: OrderedDict[int, Server] = OrderedDict()

    @property
    def is_starved(self) -> bool:
        """Requests wait only while no server has room, so room means that there are too few."""
        return any(server.has_room for server in self.servers)

    async def acquire(self, lease: ServerLease) -> None:
        """Wait until a server has room, and put it in the lease."""
        # A heavy lease takes several places, so that such work does not pile up on one server.
        weight = _HEAVY_PLACES if lease.heavy and len(self.servers) > 1 else 1
        granted = asyncio.get_running_loop().create_future()
        arrival, prefix = next(self._arrivals), hash(lease.prefix)
        heapq.heappush(
            self._queue, _Request(lease.priority, arrival, prefix, weight, lease.failed_on, granted)
        )
        self.dispatch()
        try:
            server = lease.server = await granted
        except asyncio.CancelledError:
            if not granted.cancelled() and not granted.exception():
                self._release(granted.result(), weight)
            raise
        lease.give_back = lambda: self._release(server, weight)

    def _release(self, server: Server, weight: int) -> None:
        server.leases -= weight
        self.dispatch()

    def dispatch(self) -> None:
        for server in self.servers:
            while server.waiting and server.has_room:
                self._grant(server.waiting.popleft(), server)
            while server.waiting and server.trouble:
                heapq.heappush(self._queue, server.waiting.pop())
        while free := [server for server in self.servers if server.has_room]:
            if self._queue:
                self._place(heapq.heappop(self._queue), free)
            elif (crowded := max(self.servers, key=lambda server: len(server.waiting))).waiting:
                self._grant(crowded.waiting.pop(), free[0])  # An idle server beats a warm cache.
            else:
                return

    def fail_waiting(self, error: Exception) -> None:
        for queue in (self._queue, *(server.waiting for server in self.servers)):
            while queue:
                if not (granted := queue.pop().granted).done():
                    granted.set_exception(error)

    def _place(self, request: _Request, free: list[Server]) -> None:
        chosen = min(free, key=lambda server: (server is request.avoid, server.backlog))
        holder = self._holders.get(request.prefix)
        if request.avoid is chosen:
            others = (s for s in self.servers if s is not chosen and s.trouble is None)
            holder = min(others, key=lambda server: len(server.waiting), default=None)
        if holder and holder is not request.avoid and holder.trouble is None:
            if holder.has_room and holder.backlog <= chosen.backlog * 1.25 + _MOST_WAITING_FOR_ONE:
                chosen = holder
            elif not holder.has_room and len(holder.waiting) < _MOST_WAITING_FOR_ONE:
                holder.waiting.append(request)
                return
        self._grant(request, chosen)

    def _grant(self, request: _Request, server: Server) -> None:
        if request.granted.done():
            return
        server.leases += request.weight
        request.granted.set_result(server)
        self._holders[request.prefix] = server
        self._holders.move_to_end(request.prefix)
        if len(self._holders) > _REMEMBERED_PREFIXES:
            self._holders.popitem(last=False)
