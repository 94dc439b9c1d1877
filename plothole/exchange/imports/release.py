"""The BooookScore release as a folder or a zip: whatever part of it is there."""

from collections.abc import Callable, Mapping
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from plothole.exchange.imports import batch as b
from plothole.exchange.imports.authors import AuthorsFile
from plothole.exchange.imports.label_studio import read_export
from summarization.errors import Refused
from summarization.text.decoding import decode, parse_json

CREDIT = (
    "Labels from the BooookScore release by Yapei Chang, Kyle Lo, Tanya Goyal and Mohit Iyyer (ICLR 2024, MIT "
    "licence). Its human labels are the work of that study’s annotators."
)
# The judge's prompt quotes these two books, so it was not asked about them.
PROMPT_EXAMPLES = frozenset({"the-ferryman.epub", "the-faraway-world.epub"})
JUDGE, BATCHED_JUDGE = "gpt-4", "gpt-4-v2"
ANNOTATORS, VALIDATORS = "release-annotators", "release-validators"  # the release does not say who did what
_FOLDERS = ("summaries", "annotations", "v2", "human_annotations", "formal", "pilot")
_METHODS = {"hier": "hierarchical", "inc": "incremental"}


def release_files(paths: list[str]) -> list[PurePosixPath]:
    """In the order in which they are read. Cleaned summaries come before the steps that led to them."""
    found = [
        path
        for path in map(PurePosixPath, paths)
        if path.suffix == ".json" and path.parent.name in _FOLDERS and not path.stem.endswith("-counts")
        if not path.name.startswith(".")
    ]
    return sorted(found, key=lambda path: (_FOLDERS.index(path.parent.name), "cleaned" not in path.stem, path.name))


def is_release(paths: list[str]) -> bool:
    """Anyone may have a folder called summaries. The release also names its files for their methods."""
    return any(_METHODS.keys() & system_name(path.stem).split("-") for path in release_files(paths))


def read_release(batch: b.Batch, files: Mapping[str, Callable[[], bytes]]) -> None:
    paths = release_files(list(files))
    if not paths:
        raise Refused(_("No part of the BooookScore release was found: it has the folders summaries and annotations."))
    batch.may_be_partial = True
    batch.credit = CREDIT
    for path in paths:
        with batch.at(f"{path.parent.name}/{path.name}") as name:
            content = parse_json(decode(files[str(path)](), batch.options.encoding))
            if path.parent.name in ("formal", "pilot"):
                read_export(
                    batch, name, b.need(content, list, _("The file")), b.ImportOptions(rater=f"release-{path.stem}")
                )
            else:
                _read_file(AuthorsFile(batch, name, b.need(content, dict, _("The file")), system_name(path.stem)), path)


def system_name(stem: str) -> str:
    name = stem.replace("_", "-").removesuffix("-cleaned")
    return name.removeprefix("summary-").removeprefix("annotations-")


def _read_file(file: AuthorsFile, path: PurePosixPath) -> None:
    batch, shape = file.batch, file.shape()
    if shape == "summaries":
        file.read_summaries()
    elif shape == "steps":
        file.read_steps(are_final=file.system not in batch.systems)
    elif shape == "judge":
        file.read_judge(BATCHED_JUDGE if path.parent.name == "v2" else JUDGE, "clean", PROMPT_EXAMPLES)
    elif shape == "human":
        file.read_human(ANNOTATORS)
    else:
        file.read_validations(VALIDATORS, ANNOTATORS, JUDGE)
    method = next((method for word, method in _METHODS.items() if word in file.system.split("-")), "")
    batch.systems[file.system] = {"method": method}
