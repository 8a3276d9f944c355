"""One self-contained page. Its policy lets it run only its own script and fetch nothing."""

import base64
import hashlib
from collections import Counter
from importlib.resources import files

import jinja2

from flare.render import layout as wording
from flare.render.layout import Layout, confidence_band
from flare.render.pictures import load_pictures
from flare.render.support import emphasise

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("flare.render"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def to_html(layout: Layout) -> str:
    style, script = (
        (files("flare.render") / "templates" / name).read_text("utf-8") for name in ("page.css", "page.js")
    )
    claims = layout.claims
    counts = Counter(claim.verdict for claim in claims)
    return _TEMPLATES.get_template("page.html").render(
        report=layout,
        wording=wording,
        verdicts=[
            (name, words, counts[name]) for name, words in wording.VERDICT_WORDS.items() if counts[name]
        ],
        has_confidence=any(claim.confidence is not None for claim in claims),
        pictures={
            n: f"data:image/{picture.format};base64,{base64.b64encode(picture.data).decode()}"
            for n, picture in load_pictures(layout).items()
        },
        emphasise=emphasise,
        band=confidence_band,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
