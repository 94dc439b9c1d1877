"""A short story written for these tests, a way to find English on a Korean page, and what Korean must avoid."""

import re

from lxml import html

from tests.unmarked import NAMES

STORY = """\
순덕이는 나루터에서 아버지와 함께 나룻배를 부렸다. \
장마가 끝난 어느 날, 낯선 노인이 순덕이에게 녹슨 열쇠를 맡기고 강을 건넜다.

아버지는 열쇠를 버리라고 했지만 순덕의 생각은 달랐다. 그날 밤 순덕이가 물레방앗간 마루 밑에서 궤짝을 찾아냈다.

궤짝에는 마을 사람들이 진 빚을 적은 장부가 들어 있었다. 순덕이는 장부를 강물에 띄워 보냈고, 노인은 다시 오지 않았다."""
SUMMARY = (
    "순덕이는 열쇠를 받는다. 아버지가 순덕이에게 화를 낸다. 칠성이 궤짝을 연다. "
    "순덕의 장부는 강물에 떠내려간다. 마을이 순덕을 기린다."
)
PEOPLE = "형사 김철수가 온다. 하은은 운다. 하는 일마다 꼬인다. 정은이 웃는다. 철수는 하은을 돕는다. 정은은 떠난다."
NAMES_AND_MENTIONS = {"김철수가": ["김철수", "철수"], "하은은": ["하은", "하은"], "정은이": ["정은", "정은"]}

# An annotation is 주석. 표시 is allowed only as a verb, which includes the clipped "3명이 표시". 메모리 is memory.
OTHER_WORDS_FOR_ANNOTATION = re.compile(r"메모(?!리)|어노테이션|(?<!명이 )표시(?![하한할함합해했되된될됨됩돼됐])")
# The form of these particles depends on the last letter of the value, which a translator cannot know.
GUESSED_PARTICLE = re.compile(r"(?:\}|\)s)”?(?:[이가은는을를과와]|으?로)\b|\((?:[이가은는을를과와]|으)\)")

# What a person types or looks for as it is: keys, addresses, files, and the keys of tables and columns.
_LITERAL = "//script|//style|//code|//pre|//kbd|//*[@lang='en']|//*[@translate='no']"
_KEYS = re.compile(
    r"\b(?:Ctrl|Shift|Alt|Enter|Esc|Tab)\b|https?://\S+|--[a-z-]+|\{\w*\}|\b[\w-]+\.[a-z]{2,5}\b|\w+_\w+"
)


def english_in(page, allowed=()):
    tree = html.fromstring(page)
    for element in tree.xpath(_LITERAL):
        element.drop_tree()
    texts = tree.xpath("//text()|//@title|//@placeholder|//@aria-label|//@data-confirm")
    found = set()
    for text in texts:
        rest = _KEYS.sub(" ", NAMES.sub(" ", re.sub("[가-힣]", " ", text)))
        if set(re.findall(r"[A-Za-z]{2,}", rest)) - set(allowed):
            found.add(" ".join(text.split()))
    return found
