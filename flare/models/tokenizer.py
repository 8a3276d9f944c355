"""Between a request and token ids, and from ids back to whole characters."""

import json
from collections.abc import Sequence
from pathlib import Path

import jinja2
from transformers import AutoTokenizer

from flare.errors import ModelError
from flare.models import templates
from flare.records import Request

_LONGEST_CHARACTER = 4


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self.is_for_chat = bool(self._tokenizer.chat_template)
        self.end_ids = {self._tokenizer.eos_token_id, *_declared_end_ids(folder)} - {None}

    def prompt(self, request: Request) -> list[int]:
        if request.raw:
            ids = self._tokenizer.encode(templates.raw_prompt(request))
        elif self.is_for_chat:
            ids = self.encode(templates.continued(self._render(request), request.prefix))
        else:
            turns = "".join(f"{message['content']}\n\n" for message in templates.chat_messages(request))
            ids = self._tokenizer.encode(templates.continued(turns, request.prefix))
        return ids or [self._tokenizer.bos_token_id or min(self.end_ids)]

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False)

    def token_id(self, text: str) -> int | None:
        ids = self.encode(text)
        return ids[0] if len(ids) == 1 else self._tokenizer.get_added_vocab().get(text)

    def text_after(self, before: Sequence[int], ids: Sequence[int], *, raw: bool) -> str | None:
        """What `ids` add to the text, or None while they end inside a character.

        They are decoded with the tokens before them, because SentencePiece drops a first token's space.
        """
        context = list(before[-_LONGEST_CHARACTER:])
        known, text = (
            self._tokenizer.decode(part, skip_special_tokens=not raw, clean_up_tokenization_spaces=False)
            for part in (context, [*context, *ids])
        )
        if text.endswith("\ufffd") and len(ids) < 2 * _LONGEST_CHARACTER:
            return None
        if text.startswith(known):
            return text[len(known) :]
        # The context began inside a character, which garbles a whole run of byte tokens.
        return self._tokenizer.decode(ids, skip_special_tokens=not raw, clean_up_tokenization_spaces=False)

    def _render(self, request: Request) -> str:
        messages = templates.chat_messages(request)
        for turns in (messages, templates.without_system_turn(messages)):
            try:
                return self._tokenizer.apply_chat_template(
                    turns, tokenize=False, add_generation_prompt=True, **templates.TEMPLATE_SWITCHES
                )
            except jinja2.TemplateError as error:
                refusal = error
        raise ModelError(f"The model's chat template refused the prompt: {refusal}. Choose another model.")


def _declared_end_ids(folder: Path) -> list[int]:
    ids: list[int] = []
    for file in (folder / "generation_config.json", folder / "config.json"):
        if file.is_file():
            declared = json.loads(file.read_bytes()).get("eos_token_id")
            ids += declared if isinstance(declared, list) else [declared]
    return ids
