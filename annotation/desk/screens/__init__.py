"""The desk's screens, by the kind of task that each is for. Its template and its script have that name too."""

from annotation.desk.screens.annotate import AnnotateScreen
from annotation.desk.screens.base import Screen
from annotation.desk.screens.compare import CompareScreen
from annotation.desk.screens.coverage import CoverageScreen
from annotation.desk.screens.validate import ValidateScreen
from annotation.models import Task

SCREENS: dict[str, type[Screen]] = {
    "annotate": AnnotateScreen,
    "validate": ValidateScreen,
    "compare": CompareScreen,
    "coverage": CoverageScreen,
}


def screen_for(task: Task) -> Screen:
    return SCREENS[task.kind](task)
