"""One request on its way through the embedded model: what to feed it next, and what to make of the logits."""

import torch

from flare.models.reply import MOST_ALTERNATIVES, Reply, clamp
from flare.models.speculation import Odds, look_up
from flare.models.templates import as_text
from flare.models.tokenizer import Tokenizer
from flare.records import Generation, Request, Token, Usage


class Decoding:
    def __init__(self, request: Request, tokenizer: Tokenizer, odds: Odds | None) -> None:
        self._request = request
        self._tokenizer = tokenizer
        self._odds = odds
        self._sampler = _Sampler(request, tokenizer)
        self._reply = Reply(request)
        # A first word has one token after a space and another at the start of a reply.
        hint = as_text(request.hint.strip()) if odds else ""
        self._hint = [*tokenizer.encode(hint), *tokenizer.encode(f" {hint}")] if hint else []
        self.prompt = tokenizer.prompt(request)
        self.sequence = list(self.prompt)
        self.cached = 0
        self._spelled = len(self.prompt)
        self._ended = False
        self._match = 0
        self._likely: list[int] = []

    @property
    def left(self) -> int:
        """How many more tokens it may take."""
        if self._ended or self._reply.settled:
            return 0
        return len(self.prompt) + self._request.max_tokens - len(self.sequence)

    def guesses(self, streams: int = 1) -> list[int]:
        """Tokens to feed after the sequence's last, in a pass that so many requests share."""
        if not self._odds:
            return []
        self._match, self._likely = look_up(self.sequence, self._hint)
        return self._likely[: min(self._odds.worth_guessing(self._match, streams), self.left - 1)]

    def take(self, logits: torch.Tensor, guesses: list[int]) -> int:
        """`logits` follow the last token and each guess. Gives how many guesses, from the end, are void."""
        for index, row in enumerate(logits):
            token_id = self._sampler.choose(row)
            if self._odds and index < len(self._likely):
                self._odds.record(self._match + index, token_id == self._likely[index])
            self._add(token_id, row.log_softmax(-1))
            if not self.left or index == len(guesses) or token_id != guesses[index]:
                break
        return len(guesses) - index

    def close(self) -> Generation:
        usage = Usage(1, len(self.prompt), self.cached, len(self.sequence) - len(self.prompt))
        return self._reply.close(ended=self._ended, usage=usage)

    def _add(self, token_id: int, logprobs: torch.Tensor) -> None:
        """`logprobs` are the model's own, before bias and temperature."""
        sequence, spelled = self.sequence, self._spelled
        sequence.append(token_id)
        self._ended = token_id in self._tokenizer.end_ids
        if self._ended:
            return
        text = self._tokenizer.text_after(sequence[:spelled], sequence[spelled:], raw=self._request.raw)
        if text is not None:
            self._spelled = len(sequence)
        if text != "":
            self._reply.add(Token(text or "", clamp(logprobs[token_id].item()), self._alternatives(logprobs)))

    def _alternatives(self, logprobs: torch.Tensor) -> tuple[tuple[str, float], ...]:
        if self._request.alternatives <= 0:
            return ()
        values, ids = logprobs.topk(min(self._request.alternatives, MOST_ALTERNATIVES))
        before = self.sequence[:-1]
        return tuple(
            (self._tokenizer.text_after(before, [token_id], raw=True) or "", clamp(value))
            for token_id, value in zip(ids.tolist(), values.tolist(), strict=True)
        )


class _Sampler:
    """Draws once for each token that is kept, so guessing ahead does not change what a seed gives."""

    def __init__(self, request: Request, tokenizer: Tokenizer) -> None:
        self._temperature = request.temperature
        biases = ((tokenizer.token_id(text), value) for text, value in request.bias.items())
        self._bias = {token_id: value for token_id, value in biases if token_id is not None}
        self._random = torch.Generator()
        if request.seed is None:
            self._random.seed()
        else:
            self._random.manual_seed(request.seed % 2**63)

    def choose(self, logits: torch.Tensor) -> int:
        if self._bias:
            logits = logits.clone()
            logits[list(self._bias)] += torch.tensor(list(self._bias.values()), dtype=logits.dtype)
        if self._temperature < 1e-5:
            return int(logits.numpy().argmax())
        return int(torch.multinomial((logits / self._temperature).softmax(-1), 1, generator=self._random))
