from annotation.models.crowds import Consent, Crowd, Payment, Worker
from annotation.models.designs import AppliedDesign, PoolEntry
from annotation.models.events import Event
from annotation.models.labels import STATUSES, Annotation, Label, Preference, Validation, new_id
from annotation.models.studies import AGREED, EVERYONE, ErrorType, Rater, Study, Version, new_seed
from annotation.models.tasks import Feedback, Task, TaskQuerySet

__all__ = [
    "AGREED",
    "EVERYONE",
    "STATUSES",
    "Annotation",
    "AppliedDesign",
    "Consent",
    "Crowd",
    "ErrorType",
    "Event",
    "Feedback",
    "Label",
    "Payment",
    "PoolEntry",
    "Preference",
    "Rater",
    "Study",
    "Task",
    "TaskQuerySet",
    "Validation",
    "Version",
    "Worker",
    "new_id",  # this and the next are named by the first migration
    "new_seed",
]
