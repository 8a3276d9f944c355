"""What goes into a chat template, and what must be mended in what comes out."""

import re

from flare.records import Request

TEMPLATE_SWITCHES = {"enable_thinking": False}

_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜][^<>\s]{1,40}>|/?(?:s|think|bos|eos|start_of_turn|end_of_turn)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def as_text(text: str) -> str:
    """A document that spells out a control token must not be able to end a turn with it."""
    return _CONTROL_TOKEN.sub("\\g<0>\u200b", _encodable(text))


def chat_messages(request: Request) -> list[dict[str, str]]:
    return [{"role": message.role, "content": as_text(message.content)} for message in request.messages]


def raw_prompt(request: Request) -> str:
    return _encodable("".join(message.content for message in request.messages) + request.prefix)


def without_system_turn(messages: list[dict[str, str]]) -> list[dict[str, str]]:
    """For templates that refuse one: its text opens the first user turn."""
    if len(messages) < 2 or messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    return [{"role": first["role"], "content": f"{system['content']}\n\n{first['content']}"}, *rest]


def continued(rendered: str, prefix: str) -> str:
    """The rendered turns, then the reply so far. Some templates start thinking whatever they are told."""
    if rendered.rstrip().endswith("<think>"):
        rendered = rendered.rstrip() + "\n\n</think>\n\n"
    elif rendered.endswith("<|start|>assistant"):
        rendered += "<|channel|>final<|message|>"
    return rendered + as_text(prefix)


def _encodable(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)
