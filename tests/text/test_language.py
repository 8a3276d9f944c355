"""The sentences are model-written."""

import pytest

from flare.text.language import detect_language

SENTENCES = {
    "en": "The bridge was built in 1887.",
    "de": "Die Brücke wurde 1887 gebaut.",
    "fr": "Le pont a été construit en 1887.",
    "es": "El puente fue construido en 1887.",
    "it": "Il ponte è stato costruito nel 1887.",
    "pt": "A ponte foi construída em 1887.",
    "nl": "De brug werd in 1887 door het dorp gebouwd.",
    "sv": "Bron byggdes 1887 och är fortfarande i bruk.",
    "pl": "Most został zbudowany w 1887 roku.",
    "ru": "Мост был построен в 1887 году.",
    "uk": "Міст був збудований у 1887 році.",
    "el": "Η γέφυρα χτίστηκε το 1887.",
    "ar": "تم بناء الجسر في عام 1887.",
    "hi": "पुल 1887 में बनाया गया था।",
    "zh": "Harbour Bridge 建于1887年，连接两岸。",
    "ja": "この橋は1887年に建設された。",
    "ko": "이 다리는 1887년에 건설되었다.",
}


@pytest.mark.parametrize("language", SENTENCES)
def test_one_sentence_is_enough(language):
    assert detect_language(SENTENCES[language]) == language


@pytest.mark.parametrize(
    "text",
    [
        "Ludwig Mies van der Rohe met Juan de la Cierva.",
        "Vasco da Gama reached Río de la Plata.",
        "Mahler wrote Das Lied von der Erde in Toblach.",
        "Its motto is “per aspera ad astra, et la vie”.",
        "Beijing (北京) is large.",
        "Tolstoy (Лев Николаевич Толстой) wrote novels.",
        "Plants die in a war.",
        "No son came.",
        "Anna van Dam is a painter.",
        "α and β decay",
    ],
)
def test_english_is_never_taken_for_another_language(text):
    assert detect_language(text) in ("en", "")


@pytest.mark.parametrize("text", ["", "1887", "Harbour Bridge", "?!"])
def test_too_little_to_go_by(text):
    assert detect_language(text) == ""
