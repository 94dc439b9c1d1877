import json
import re
import shutil
import subprocess
from gettext import GNUTranslations

import pytest
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from django.utils import translation

from annotation.assignment.plans import apply_plan
from annotation.models import Study
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.studies.parts import BookChoice
from annotation.studies.setup import draft_study
from plothole.exchange.exports.table import TABLES
from scoring.report.content import report_of
from scoring.report.scope import Scope
from scoring.results.pages import PAGES
from summarization.library import add_book
from summarization.models import Provider
from summarization.text.books.parsed import ParsedBook
from tests import unmarked
from tests.builders import (
    annotate,
    assign,
    endpoint_of,
    enter,
    import_files,
    make_study,
    make_user,
    note,
    open_crowd,
    signed_in,
    validate,
)
from tests.catalogues import ROOT, update_catalogues
from tests.korean import GUESSED_PARTICLE, OTHER_WORDS_FOR_ANNOTATION, STORY, SUMMARY, english_in
from tests.model_server import mark
from tests.plothole.routes import addresses
from tests.summarization.running import summarize

KOREAN = {"Accept-Language": "ko-KR,ko;q=0.9,en;q=0.8"}
SOURCES = ("annotation", "plothole", "scoring", "summarization", "templates", "static")
# Commands, the Python functions, backups and the report are in English only.
ENGLISH_ONLY = re.compile(
    r"plothole/(management|api|gate|exchange/backups|\w+\.py)|scoring/(report|site)/|migrations|prompt_files"
)
COLUMNS = "book system summary sentence start end verdict probability question types".split()
TYPED_AS_THEY_ARE = [*COLUMNS, "annotator", "ko", "low", "high", "cp", "test", "model", "files", "revised"]
TYPED_AS_THEY_ARE += ["text", "yes", "true", "confusing", "clean"]  # in a file of verdicts
_PLACEHOLDER = re.compile(r"%\(\w+\)s|\{[^{}]*\}|</?\w+")


def catalogue(path):
    with path.open("rb") as file:
        return {key: text for key, text in GNUTranslations(file)._catalog.items() if key}


def korean_texts():
    texts = []
    for domain in ("django", "djangojs"):
        texts += catalogue(ROOT / f"plothole/locale/ko/LC_MESSAGES/{domain}.mo").values()
    return texts


def test_the_korean_has_one_word_for_an_annotation():
    guide = (ROOT / "docs/annotating.ko.md").read_text(encoding="utf-8")
    texts = korean_texts() + guide.splitlines()
    assert [text for text in texts if OTHER_WORDS_FOR_ANNOTATION.search(text)] == []
    assert OTHER_WORDS_FOR_ANNOTATION.findall("메모를 쓰고 표시를 지운 뒤 문장을 표시하세요") == ["메모", "표시"]


def test_no_korean_particle_depends_on_a_placeholder():
    assert [text for text in korean_texts() if GUESSED_PARTICLE.search(text)] == []
    assert len(GUESSED_PARTICLE.findall("“{name}”은 %(book)s를 {first}와(과) {count}개를")) == 4


@pytest.mark.once
def test_every_marked_text_is_translated_and_compiled(tmp_path):
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", "*.mo"))
    update_catalogues(tmp_path)
    files = sorted(tmp_path.rglob("*.po"))
    assert len(files) == 2 * (len(settings.LANGUAGES) - 1)
    for file in files:
        for lacking in ("--untranslated", "--only-fuzzy"):
            assert subprocess.check_output(["msgattrib", lacking, file], text=True) == "", "Run `make messages`."
        compiled = catalogue(file.with_suffix(".mo"))
        assert compiled == catalogue(ROOT / file.relative_to(tmp_path).with_suffix(".mo")), "Run `make messages`."
        for english, text in compiled.items():
            if isinstance(english, str):
                assert set(_PLACEHOLDER.findall(text)) == set(_PLACEHOLDER.findall(english)), english


@pytest.mark.once
def test_no_text_of_the_interface_is_left_unmarked():
    templates = [path for path in (ROOT / "templates").rglob("*.html") if not ENGLISH_ONLY.search(path.as_posix())]
    found = {path: unmarked.in_template(path.read_text()) for path in templates}
    for folder in SOURCES:
        paths = [path for path in (ROOT / folder).rglob("*.py") if not ENGLISH_ONLY.search(path.as_posix())]
        found |= {path: unmarked.in_python(path.read_text()) for path in paths}
    assert len(found) > 300 and {path: texts for path, texts in found.items() if texts} == {}
    assert unmarked.in_template('<p title="Hello">{{ name }} is here</p>') == ["Hello", "is here"]
    assert unmarked.in_python('Refused(f"No {name} here."); Refused(_("Fine."))') == ["No "]


def test_the_language_follows_the_browser_until_a_person_chooses(db):
    client = Client(headers=KOREAN)
    assert '<html lang="ko">' in client.get("/sign-in/").text
    assert '<html lang="en">' in client.post("/language/", {"language": "en", "next": "/sign-in/"}, follow=True).text
    assert '<html lang="en">' in Client(headers={"Accept-Language": "fr"}).get("/sign-in/").text


def test_exports_and_downloads_are_the_same_in_every_language(full_study, admin):
    admin.is_researcher = True
    admin.save()
    client = signed_in(admin)
    paths = [f"/studies/study/export/?table={table}" for table in [*TABLES, "report", "protocol"]]
    paths.append("/studies/study/results/types/error-types-by-system.csv")
    for path in paths:
        english, korean = (client.get(path, headers=headers) for headers in ({}, KOREAN))
        assert (english.status_code, english.getvalue()) == (200, korean.getvalue()), path


def test_an_invitation_is_in_the_language_of_its_study(db, admin, settings, mailoutbox):
    settings.MAIL_URL = "set"
    make_study(language="ko")
    signed_in(admin).post("/people/invite/", {"people": "reader@example.org", "roles": "annotator", "study": "study"})
    assert "비밀번호" in mailoutbox[0].body


def test_saving_the_settings_in_korean_leaves_the_built_in_guidelines_in_every_language(study, admin):
    client, before = signed_in(admin), study.guidelines
    shown = client.get("/studies/study/settings/", headers=KOREAN).context["form"]["guidelines"].value()
    fields = {"name": "연구", "guidelines": shown.replace("\n", "\r\n"), "grouping": "together", "seed": 1}
    assert "요약" in shown and client.post("/studies/study/settings/", fields, headers=KOREAN).status_code == 302
    study.refresh_from_db()
    assert (study.name, study.guidelines) == ("연구", before)


@pytest.mark.once
def test_no_page_has_english_left_in_korean(db, model, settings):
    settings.LANGUAGE_CODE = "ko"  # for what the study is set up with
    translation.activate("ko")
    people = [make_user(name, "admin", "researcher", "annotator") for name in ("가", "나")]
    study = make_study("ko", ["하나", "둘"], people, ["갑", "을"], SUMMARY, name="연구", language="ko", decoys=True)
    model.reply = lambda seen: (
        json.dumps({"marks": [mark(1, "열쇠", 60, question="무슨 열쇠?")]}) if '"marks"' in seen.prompt else SUMMARY
    )
    Provider.objects.create(model="모델", base_url=model.url, input_price=1, output_price=1)
    summarize(endpoint_of(model), [add_book(ParsedBook("이야기", STORY))], name="병")
    call_command("judge", system="갑", mode="graded", name="심판", provider="openai", model="모델", base_url=model.url)
    for task in assign(study, people[0], "하나"):
        annotate(task, note(task, "칠성", question="누구?"))
    row = {"book": "둘", "system": "갑", "rater": "다", "quote": "순덕", "question": "?"}
    import_files(study, {"표.json": [row]}, missing_books="unread")
    apply_plan(study, ValidationDesign(), None)
    validate(study.tasks.filter(kind="validate").first())
    apply_plan(study, ComparisonDesign("갑", "을"), None)
    enter(open_crowd(study, ComparisonDesign("갑", "을", raters=3)), "1234")
    paths = [*addresses(study, people[0], people[1]).values(), *(f"/studies/ko/results/{page}/" for page in PAGES)]
    visits = [(people[0], path) for path in paths if not path.startswith(("/admin", "/prompts/"))]
    visits += [(task.rater.user, task.get_absolute_url()) for task in study.tasks.filter(rater__user__in=people)]
    visits.append((study.crowd.workers.get().rater.user, "/work/"))
    found = {}
    for user, path in visits:
        page = signed_in(user).get(path, headers=KOREAN)
        if page.status_code != 405 and "html" in page["Content-Type"] and page.content:
            found[path] = english_in(page.text, TYPED_AS_THEY_ARE)
    assert len(found) > 60
    assert not [f"{path}: {text}" for path, texts in found.items() for text in texts]


def test_a_study_is_korean_from_its_form_or_from_its_first_import(admin):
    signed_in(admin).post("/studies/new/", {"name": "Form", "language": "kor"})
    report = import_files(draft_study("Import"), {"a.json": {"책": SUMMARY}}, language="ko")
    mixed = [{"book": code, "summary": "Zed.", "language": code} for code in ("ko", "de")]
    import_files(draft_study("Mixed"), {"b.json": mixed})
    assert dict(Study.objects.values_list("slug", "language")) == {"form": "ko", "import": "ko", "mixed": ""}
    assert "uses the language of its summaries, ko" in " ".join(report.notes)


@pytest.mark.parametrize("language", ["ko", "de", ""])
def test_the_report_gives_the_instructions_as_annotators_could_read_them(db, language):
    blocks = report_of(Scope(make_study(language=language), BookChoice()))
    text = " ".join(map(str, blocks))
    assert ("개체 누락" in text) == (language == "ko")
    assert "Entity omission" in text
