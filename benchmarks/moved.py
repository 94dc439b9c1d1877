"""Names that the release has in other modules, for the benchmarks that run on its code too."""

from benchmarks.release import IS_RELEASE

if IS_RELEASE:
    from annotation.annotations import store_annotations
    from annotation.assignment.annotating import AnnotationDesign
    from annotation.assignment.designs import remember as save_design
    from annotation.assignment.reviewing import ComparisonDesign, ValidationDesign
    from annotation.members import add_members
else:
    from annotation.planning.annotating import AnnotationDesign
    from annotation.planning.designs import save_design
    from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
    from annotation.studies.annotations import store_annotations
    from annotation.studies.members import add_members

__all__ = [
    "AnnotationDesign",
    "ComparisonDesign",
    "ValidationDesign",
    "add_members",
    "save_design",
    "store_annotations",
]
