"""A text's language, judged by its script and its function words, so that names count for nothing."""

import re
from collections import Counter

_FUNCTION_WORDS = {
    "en": "a about after also an and are as at be been before between but by can could did do does during "
    "for from had has have he her his how if in into is it its many much not of on or she than that "
    "the their there these they this those to was we were what when where which while who whom whose "
    "why will with would you",
    "de": "aber als am an auch auf aus bei bis das dass dem den der des die durch ein eine einem einen "
    "einer eines er es für gibt haben hat hatte im in ist mit nach nicht noch nur oder seit sich sie "
    "sind über um und unter viele vom von vor wann war waren warum was welche welchem welchen "
    "welcher welches wer werden wie wir wird wo wurde wurden zu zum zur",
    "fr": "a à au aux avec ce ces cette combien comment dans de des du elle en entre est et était été il "
    "ils la le les leur mais ne nous ont ou où par pas plus pour pourquoi qu quand que quel quelle "
    "qui sa se ses son sont sur un une vous",
    "es": "a al como cómo con cuál cuando cuándo cuántos de del desde dónde el en entre era es está esta "
    "este fue fueron ha hay la las lo los más muy no o para pero por que qué quién se sin sobre son "
    "su sus también tiene un una y",
    "it": "a al alla anche che chi come con da dal dalla degli dei del della delle di dove e è era fu gli "
    "ha i il in la le lo ma nel nella non per più quale quando questo si sono stata stato sua sul "
    "suo tra un una",
    "pt": "a ao aos as com como da das de do dos e é ela ele em entre era está foi foram mais mas na não "
    "nas no nos o onde os ou para pela pelo por qual quando que quem são se seu sua também tem um "
    "uma",
    "nl": "aan als bij dat de deze die dit door een en er heeft het hij hoe in is maar met naar niet ook "
    "op te tot uit van voor waar was wat welke werd werden wie worden wordt zich zijn",
    "sv": "att av blev de den det efter eller en ett från för han har hur i inte med men när och om på sig "
    "som till vad var är",
    "da": "af at blev de den der det efter eller en er et for fra han har hvad hvor i ikke med men og om "
    "på sig som til var ved",
    "no": "å at av ble de den det eller en er et etter for fra han har hva hvor i ikke med men og om på "
    "seg som til var ved",
    "fi": "että ei hän ja joka jälkeen kanssa kuin kun mikä mitä mukaan mutta myös noin oli olivat ollut "
    "on ovat se sekä sen tai tämä vuonna",
    "pl": "ale był była było co czy dla do i jak jako jest która które który na nie od oraz po przez roku "
    "się są to w z za został została że",
    "cs": "a ale byl byla bylo do jak jako je jeho jsou k která které který na nebo od po pro roce s se "
    "také to v ve z za že",
    "tr": "ama bir bu çok da daha de değil en gibi için ile ise kadar mi ne olan olarak sonra tarafından "
    "ve veya yılında",
    "ro": "a au care ce cu cum dar de din este fost în la mai nu o pe pentru prin sau se sunt și şi un",
    "hu": "a az azt csak de egy és ez hogy is között már meg még mint nem pedig szerint után vagy van volt",
    "id": "adalah akan atau dalam dan dari dengan di ini itu juga ke oleh pada sebagai tahun tidak untuk "
    "yang",
    "vi": "các cho có của đã được không là một này năm những ở trong từ và vào với",
    "ru": "а был была были было в во где для его из и или к как какой когда кто на не но о от по при с "
    "также что это",
    "uk": "а або але був була були було в від де для до з за і із його коли на не по та також у це що як "
    "який",
    "bg": "а беше в във да е за и или като който към на не но от по с са се със това че ще",
}
_WORDS_OF = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
_LANGUAGES_OF: dict[str, list[str]] = {}
for _language, _words in _WORDS_OF.items():
    for _word in _words:
        _LANGUAGES_OF.setdefault(_word, []).append(_language)

_SCRIPTS = {
    "ja": "\u3040-\u30ff",
    "ko": "\uac00-\ud7af",
    "zh": "\u3400-\u9fff",
    "cyrillic": "\u0400-\u04ff",
    "el": "\u0370-\u03ff\u1f00-\u1fff",
    "he": "\u0590-\u05ff",
    "ar": "\u0600-\u06ff",
    "hi": "\u0900-\u097f",
    "bn": "\u0980-\u09ff",
    "ta": "\u0b80-\u0bff",
    "th": "\u0e00-\u0e7f",
}
# Compiled on first use: these take longer than the rest of the import.
_SCRIPT_RUN = "|".join(f"(?P<{name}>[{letters}]+)" for name, letters in _SCRIPTS.items())
_BEYOND_LATIN = "[\u0370-\u1dff\u1f00-\u1fff\u3040-\ud7af]"
_LOWER_CASE_LATIN_WORD = re.compile(r"(?<![A-Za-z])[a-z]{2,}")
_WORD = re.compile(r"[^\W\d_]+")
_PARTICLES = "al da das de dei del della der des di do dos du e el en et la las le les los sur te van von y"
_NAME_PARTICLES = frozenset(_PARTICLES.split())
_HOMOGRAPHS = "ale am come con den die door e era et hat hay i men met no non o per plus s son till war"
_ALSO_ENGLISH = frozenset(_HOMOGRAPHS.split())
_SAMPLE_CHARACTERS = 1000


def function_words(language: str) -> frozenset[str]:
    """Articles, prepositions, auxiliaries and question words, in lower case. Empty for most languages."""
    return _WORDS_OF.get(language, frozenset())


def detect_language(text: str) -> str:
    """An ISO 639-1 code, or "" when the text gives too little to go by."""
    text = text[:_SAMPLE_CHARACTERS]
    script = _main_script(text)
    if script == "cyrillic":
        return _by_function_words(text) or ("uk" if re.search("[їєґ]", text) else "ru" if "ы" in text else "")
    if script == "ar" and re.search("[پچژگکی]", text):
        return "ur" if re.search("[ٹڈڑںے]", text) else "fa"
    return script or _by_function_words(text)


def _main_script(text: str) -> str:
    if text.isascii() or not re.search(_BEYOND_LATIN, text):
        return ""
    letters: Counter[str] = Counter()
    for run in re.finditer(_SCRIPT_RUN, text):
        letters[str(run.lastgroup)] += len(run[0])
    if not letters:
        return ""
    if letters["ja"] * 10 > letters["zh"]:
        letters["ja"] += letters.pop("zh", 0)
    script, count = letters.most_common(1)[0]
    words = count / (2 if script in ("zh", "ja", "ko") else 5)
    return script if words > 2 * len(_LOWER_CASE_LATIN_WORD.findall(text)) and count > 1 else ""


def _by_function_words(text: str) -> str:
    words = _WORD.findall(text)
    if words:
        words[0] = words[0].lower()
    found = {word for index, word in enumerate(words) if word in _LANGUAGES_OF and _free(words, index)}
    scores = Counter(language for word in found for language in _LANGUAGES_OF[word])
    (best, most), (_, next_most) = [*scores.most_common(2), ("", 0), ("", 0)][:2]
    if most == next_most:
        return ""
    if best == "en":
        return best
    # Taking English for another language costs more than not knowing: checks would be turned off.
    english, other = found & _WORDS_OF["en"], found & _WORDS_OF[best]
    sure = other - english - _ALSO_ENGLISH and len(other - english) >= 2 + 2 * len(english - other)
    return best if sure else ""


def _free(words: list[str], index: int) -> bool:
    """False for the particles inside names: "Mies van der Rohe", "Río de la Plata"."""
    if words[index] not in _NAME_PARTICLES:
        return True
    before, after = index, index
    while before >= 0 and words[before] in _NAME_PARTICLES:
        before -= 1
    while after < len(words) and words[after] in _NAME_PARTICLES:
        after += 1
    return not (after < len(words) and words[after].istitle() and (before < 0 or words[before].istitle()))
