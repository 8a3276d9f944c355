"""Several requests in one pass, so that the weights are read once for them all.

They lie in one sequence: their shared head, then each one's own tokens. A mask hides them from each other.
"""

from collections.abc import Iterator, Sequence

import torch

from flare.models.decoding import Decoding
from flare.models.network import Layout, Network
from flare.models.prefixes import PrefixCache, shared_length

_SHARED = -1
_VOID = -2


def packs(decodings: Sequence[Decoding], most_positions: int) -> Iterator[list[Decoding]]:
    """Every token attends to the whole pack, so packs are kept short. Like lengths finish together."""
    pack: list[Decoding] = []
    for decoding in sorted((each for each in decodings if each.left), key=lambda decoding: decoding.left):
        wider = [*pack, decoding]
        head = _head_length(wider)
        # Most replies use about half of their room.
        if pack and head + sum(len(each.prompt) - head + each.left // 2 for each in wider) > most_positions:
            yield pack
            wider = [decoding]
        pack = wider
    if pack:
        yield pack


def decode_alone(decoding: Decoding, cache: PrefixCache) -> None:
    _read_prompt(decoding, cache)
    while decoding.left:
        _feed(decoding, decoding.sequence[-1:], cache)


def decode_together(pack: Sequence[Decoding], cache: PrefixCache, network: Network) -> None:
    head = _head_length(pack)
    owners = [_SHARED] * head
    tails = []
    for owner, decoding in enumerate(pack):
        _read_prompt(decoding, cache)
        owners += [owner] * (len(decoding.sequence) - 1 - head)
        tails.append(cache.detach(head))
    for buffer, *states in zip(network.states(len(owners)), *tails, strict=True):
        buffer[:, :, head : len(owners)] = torch.cat(states, dim=2)
    del tails

    while active := [(owner, decoding) for owner, decoding in enumerate(pack) if decoding.left]:
        start = len(owners)
        fed = [[decoding.sequence[-1], *decoding.guesses(len(active))] for _, decoding in active]
        positions: list[int] = []
        for (owner, decoding), ids in zip(active, fed, strict=True):
            owners += [owner] * len(ids)
            positions += range(len(decoding.sequence) - 1, len(decoding.sequence) - 1 + len(ids))
        flat = [token_id for ids in fed for token_id in ids]
        logits = network.forward(flat, start, len(flat), Layout(positions, _visible(owners, start)))
        end = start
        for (_, decoding), ids, rows in zip(active, fed, logits.split(list(map(len, fed))), strict=True):
            end += len(ids)
            void = decoding.take(rows, ids[1:])
            owners[end - void : end] = [_VOID] * void

    # A repair goes on from the middle of its draft.
    for owner, decoding in enumerate(pack):
        cache.keep(decoding.sequence[:-1], [place for place, each in enumerate(owners) if each == owner])


def _read_prompt(decoding: Decoding, cache: PrefixCache) -> None:
    decoding.cached = cache.resume(decoding.prompt)
    _feed(decoding, decoding.prompt[decoding.cached :], cache)


def _feed(decoding: Decoding, unseen: list[int], cache: PrefixCache) -> None:
    guesses = decoding.guesses()
    cache.rewind(decoding.take(cache.extend([*unseen, *guesses], len(guesses) + 1), guesses))


def _head_length(pack: Sequence[Decoding]) -> int:
    return min(shared_length(pack[0].prompt[:-1], other.prompt[:-1]) for other in pack)


def _visible(owners: list[int], start: int) -> torch.Tensor:
    columns = torch.tensor(owners)
    return ((columns == _SHARED) | (columns == columns[start:, None])).tril(start)
