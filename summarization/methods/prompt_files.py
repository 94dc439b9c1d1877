"""Prompts as a folder of text files, one for each, so that they can live in version control."""

from collections.abc import Mapping
from pathlib import Path

from summarization.errors import Refused
from summarization.methods import SLOTS, check_prompt
from summarization.text.cleaning import normalize
from summarization.text.decoding import decode
from summarization.text.whole_files import writing_whole

SUFFIX = ".txt"
MAX_PROMPT = 50_000  # characters
MAX_BYTES = 4 * MAX_PROMPT + 4


def write_prompts(folder: Path, prompts: Mapping[str, str]) -> list[Path]:
    """A file that says something else is never overwritten: it may be the only copy of an edit."""
    paths = {folder / f"{name}{SUFFIX}": template for name, template in prompts.items()}
    for path, template in paths.items():
        if path.exists() and _read(path) != template:
            raise Refused(
                f"{path} already contains a different prompt, so nothing was written. "
                "Delete the file, or use another folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for path, template in paths.items():
        with writing_whole(path) as file:
            file.write(f"{template}\n".encode())
    return list(paths)


def read_prompts(folder: Path) -> dict[str, str]:
    """Other files, such as a README, are passed over, unless they look like a prompt with a mistyped name."""
    if not folder.is_dir():
        raise Refused(f"{folder} is not a folder. `plothole export prompts --output FOLDER` makes one.")
    prompts: dict[str, str] = {}
    for path in sorted(folder.glob("[!.]*")):
        name = path.stem.lower()
        is_text = path.suffix.lower() == SUFFIX
        if name == "readme" or not (is_text or name in SLOTS):
            continue
        if not is_text or name not in SLOTS or name in prompts:
            known = ", ".join(f"{name}{SUFFIX}" for name in SLOTS)
            raise Refused(
                f"{path} would not be used, because no prompt has that name. Rename or remove it. "
                f"The prompts are: {known}."
            )
        prompts[name] = checked_prompt(name, _read(path), str(path))
    return prompts


def checked_prompt(name: str, template: str, where: str) -> str:
    if name not in SLOTS:
        raise Refused(f"There is no prompt “{name}”. There are: {', '.join(SLOTS)}.")
    if not isinstance(template, str):
        raise Refused(f"{where}: The prompt must be text, not {type(template).__name__}.")
    if len(template) > MAX_PROMPT:
        raise _too_long(where)
    try:
        check_prompt(name, normalize(template))
    except Refused as refusal:
        raise Refused(f"{where}: {refusal}") from None
    return normalize(template)


def _read(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise _too_long(str(path))
    try:
        return normalize(decode(path.read_bytes()))
    except Refused as refusal:
        raise Refused(f"{path}: {refusal}") from None


def _too_long(where: str) -> Refused:
    return Refused(f"{where}: The prompt is longer than {MAX_PROMPT:,} characters, which is the limit.")
