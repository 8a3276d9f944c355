"""Favours and bans tokens from the alternatives that a server reports, when the server itself will not."""

from flare.models.stream import CONTROL_TOKEN
from flare.records import Request, Token


def preferred(token: Token, request: Request) -> Token:
    """What greedy decoding would have chosen with the bias. A sampled token gives way only to the bias."""
    bias = request.bias
    options = [(token.text, token.logprob)]
    options += [other for other in token.alternatives if other[0] and not CONTROL_TOKEN.fullmatch(other[0])]
    text, logprob = max(options, key=lambda option: option[1] + bias.get(option[0], 0.0))
    if bias.get(text, 0.0) <= bias.get(token.text, 0.0):
        text, logprob = options[0]
    return Token(text, logprob, token.alternatives[: request.alternatives])
