"""Replies asked for ahead of their turn, many at once, which a model writes far faster than one by one."""

from collections.abc import Generator, Sequence
from typing import TypeVar

from flare.records import Generation, Request
from flare.writing.tools import Tools

Result = TypeVar("Result")
# Work that yields each request that it needs answered, and is sent the reply.
Asking = Generator[Request, Generation, Result]


class Lookahead:
    """Only ever saves time: a reply is used if its very request comes, and is otherwise dropped."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._replies: dict[tuple[object, ...], Generation] = {}

    def has(self, request: Request) -> bool:
        return _key(request) in self._replies

    def reply(self, request: Request) -> Generation:
        return self._replies.pop(_key(request), None) or self._tools.generate(request)

    def finish(self, work: Asking[Result]) -> Result:
        try:
            request = next(work)
            while True:
                request = work.send(self.reply(request))
        except StopIteration as done:
            result: Result = done.value
            return result

    def rehearse(self, works: Sequence[Asking[object]]) -> None:
        """Runs them in step, a batch for each round of requests, and keeps the replies."""
        waiting = [(work, request) for work in works if (request := next(work, None))]
        while waiting:
            new = {_key(request): request for _, request in waiting if not self.has(request)}
            self._replies.update(zip(new, self._tools.generate_all(list(new.values())), strict=True))
            asked = [(work, _next_request(work, self._replies[_key(request)])) for work, request in waiting]
            waiting = [(work, request) for work, request in asked if request]


def _next_request(work: Asking[object], reply: Generation) -> Request | None:
    try:
        return work.send(reply)
    except StopIteration:
        return None


def _key(request: Request) -> tuple[object, ...]:
    return request.messages, request.prefix, request.max_tokens
