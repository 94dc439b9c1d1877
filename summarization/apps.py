from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils import translation

from summarization.common.database import configure_session
from summarization.text.translation import translate_with


class SummarizationConfig(AppConfig):
    name = "summarization"

    def ready(self) -> None:
        translate_with(translation)
        connection_created.connect(configure_session)
