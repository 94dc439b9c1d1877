"""`new_id` and `new_seed` are here because the first migration names them so."""

from annotation.models.coverage import CoverageCheck, EventAnswer, EventList, KeyEvent
from annotation.models.crowds import Consent, Crowd, Payment, Worker
from annotation.models.designs import AppliedDesign, PoolEntry, SampleDraw
from annotation.models.events import Event
from annotation.models.labels import Annotation, Label, Preference, Validation, new_id
from annotation.models.studies import AGREED, ErrorType, Rater, Study, StudyRole, Version, new_seed
from annotation.models.tasks import Feedback, Task, TaskQuerySet
from annotation.raters import EVERYONE
