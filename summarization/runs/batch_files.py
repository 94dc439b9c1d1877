"""Deleting the files that a batch leaves at OpenAI. They hold whole books."""

import asyncio
import logging
from contextlib import suppress

from summarization.errors import Refused
from summarization.llm.batches import OpenAIBatches
from summarization.llm.client import connect
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import FAULTS, NotFound
from summarization.models import BatchFile, Run
from summarization.runs.batch_ledger import endpoint_of

DELETING_SECONDS = 15

logger = logging.getLogger(__name__)


def delete_batch_files(run: Run) -> None:
    """What cannot be deleted now is tried again after the run's next round."""
    for file in run.files.filter(batch=None):
        try:
            asyncio.run(_delete(file, endpoint_of(file, run)))
        except (*FAULTS, Refused) as fault:
            logger.warning("The file %s could not be deleted at the provider. %s", file, fault)
        else:
            file.delete()


async def _delete(file: BatchFile, endpoint: Endpoint) -> None:
    client = connect(endpoint, DELETING_SECONDS)
    api = OpenAIBatches(client)
    try:
        with suppress(NotFound):
            async with client.guarded():
                if file_id := file.remote_id or await api.find_file(file.name):
                    await api.delete(file_id)
    finally:
        await client.close()
