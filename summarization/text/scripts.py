"""What differs between scripts: Korean's particles, words with no spaces, and how long a text takes to read."""

import re

from summarization.text.cleaning import count_words

HANGUL = re.compile("[\uac00-\ud7a3]")
_KANA = re.compile("[\u3040-\u30ff]")
_HAN = re.compile("[\u3400-\u9fff]")
_SOUTHEAST_ASIAN = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai, Lao, Burmese and Khmer
# Rough: as many characters as say what one English word does.
_PER_WORD = {HANGUL: 2.2, _KANA: 2.0, _HAN: 2.0, _SOUTHEAST_ASIAN: 5.0}
_ANY_OF_THEM = re.compile("|".join(script.pattern for script in _PER_WORD))
_SAMPLE = 20_000  # characters that are enough to tell

_PARTICLES = """
이 의 에 에게 에서 에게서 한테 한테서 께 께서 더러 와 과 랑 하고 만 뿐 로 으로
로서 으로서 로써 으로써 부터 까지 조차 마저 밖에 처럼 같이 보다 만큼 대로 마다 나 나마 든 든지 라 라도
라고 라는 란 라면 며 고 야 아 여 야말로 다 였다 었다 입니다 예요 에요 인 인데 지만 네 들 님 씨
"""
_ENDING_IN_A_VOWEL = "".join(map(chr, range(0xAC00, 0xD7A4, 28)))
# These come last, and 은 and 을 only after a consonant. So 하은은 keeps its name.
_LAST_PARTICLE = f"[는가를도]|(?<![{_ENDING_IN_A_VOWEL}])[은을]"
# Several in a row, as in 점순이에게만은. It is valid in JavaScript too, and the desk gets it from here.
PARTICLES = f"(?:{'|'.join(_PARTICLES.split())}){{0,4}}(?:{_LAST_PARTICLE})?"
AFTER_A_VOWEL = {"을": "를", "은": "는", "이": "가", "과": "와", "으로": "로"}
_STEM = re.compile(f"(.+?){PARTICLES}")


def pattern_of_name(name: str) -> str:
    """A Korean name is found under any particle, also when it is given with one."""
    found = _STEM.fullmatch(name) if HANGUL.match(name[-1:]) else None
    if found is None:
        return re.escape(name)
    stem = found[1]
    if len(stem) == 1:  # which begins too many words, or is half of a name such as 정은
        whole = f"|{re.escape(name)}" if len(name) > 1 else ""
        return f"(?:{_as_a_word(stem)}{whole})"
    if len(stem) == 3:  # 김철수 is also called 철수
        return f"(?:{re.escape(stem)}|{_as_a_word(stem[1:])})"
    return re.escape(stem)


def particle_after(noun: str, particle: str) -> str:
    """`particle` is in the form that follows a consonant."""
    last = noun[-1:]
    ends_in_rieul = bool(HANGUL.match(last)) and (ord(last) - 0xAC00) % 28 == 8
    takes_other_form = last in _ENDING_IN_A_VOWEL or (ends_in_rieul and particle == "으로")
    return AFTER_A_VOWEL[particle] if takes_other_form else particle


def _as_a_word(stem: str) -> str:
    return f"(?<![가-힣]){re.escape(stem)}(?={PARTICLES}(?![가-힣]))"


def script_of(text: str) -> str:
    """`ko`, `ja`, `zh` or `th` (for its neighbours too), where most of the text is in such a script. Else empty."""
    sample = middle_of(text)
    letters = sum(map(str.isalpha, sample))
    hangul, kana, han, southeast = (len(script.findall(sample)) for script in _PER_WORD)
    if 2 * (hangul + kana + han + southeast) <= letters:
        return ""
    if southeast > hangul + kana + han:
        return "th"
    if 3 * hangul > kana + han:
        return "ko"
    return "ja" if 10 * kana > han else "zh"


def middle_of(text: str) -> str:
    """Clear of a book's front and back matter."""
    start = max(0, (len(text) - _SAMPLE) // 2)
    return text[start : start + _SAMPLE]


def reading_length(text: str, words: int | None = None) -> int:
    """In English words: as many as take about as long to read. Give its `words` if they are counted already."""
    if text.isascii() or not _ANY_OF_THEM.search(text):
        return count_words(text) if words is None else words
    length = 0.0
    for script, per_word in _PER_WORD.items():
        text, count = script.subn(" ", text)
        length += count / per_word
    return round(length) + len(re.findall(r"\w+", text))
