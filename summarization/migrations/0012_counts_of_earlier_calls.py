"""Earlier calls get the counts from which their cost follows, and earlier work keeps the size of its requests."""

from typing import Any

from django.db import migrations
from django.db.models import Sum

ROUNDING = 1e-9
WRITE_SURCHARGE = 0.25
BATCH_SHARE = 0.5
USUAL_CAP = 2000  # tokens


def upgrade(apps: Any, schema_editor: Any) -> None:
    for system in apps.get_model("summarization", "System").objects.filter(method="hierarchical"):
        if "context_window" in system.settings:
            system.settings["merge_size"] = system.settings["context_window"]
            system.save(update_fields=["settings"])
    for run in apps.get_model("summarization", "Run").objects.all():
        run.endpoint["sized_for"] = run.endpoint.get("context_window")
        run.provider_window = run.provider.context_window if run.provider else None
        run.save(update_fields=["endpoint", "provider_window"])
        _enter_the_rest_of_spent(run)
        _mark_refused_temperature(run)
        _recover_counts(run)
        _book_unpriced_calls(run)
        for batch in run.batches.all():
            _book_batch(run, batch)


def _enter_the_rest_of_spent(run: Any) -> None:
    """Calls that were out had no row."""
    rest = run.spent - run.calls.aggregate(total=Sum("cost", default=0.0))["total"]
    if rest > ROUNDING:
        reply = "No answer was recorded. They may be billed."
        run.calls.create(
            step="calls that were out", model=run.endpoint["model"], outcome="error", cost=rest, reply=reply
        )


def _mark_refused_temperature(run: Any) -> None:
    errors = run.calls.filter(outcome="error", reply__contains="400", reply__icontains="temperature")
    if first := errors.order_by("pk").values_list("pk", flat=True).first():
        run.calls.filter(pk__gt=first).exclude(outcome="error").update(temperature_refused=True)


def _recover_counts(run: Any) -> None:
    prices = [run.endpoint.get(name) for name in ("input_price", "cached_price", "output_price")]
    calls = run.calls.filter(cost__gt=0).exclude(outcome="pending")
    for row in list(calls.values("pk", "cost", "input_tokens", "cached_tokens", "output_tokens")):
        if row["input_tokens"]:
            counts = _of_answered_call(row, prices)
        else:
            counts = _of_unanswered_call(row["cost"], prices[0], prices[2])
        if counts:
            run.calls.filter(pk=row["pk"]).update(**counts)


def _book_unpriced_calls(run: Any) -> None:
    """Without prices, a lost call left no trace of its size. An error that gives no status is taken for one."""
    if run.endpoint.get("input_price") and run.endpoint.get("output_price"):
        return
    errors = run.calls.filter(outcome="error", input_tokens=0, booked_input=0).exclude(reply__regex=r"\([0-9]{3}: ")
    lost = errors.exclude(reply=f"Could not reach {run.address}.").exclude(reply__startswith="The batch did not")
    for pk, *parts in list(lost.values_list("pk", "opening__text", "context__text", "own_text")):
        read = len("".join(filter(None, parts)).encode()) // 3
        run.calls.filter(pk=pk).update(booked_input=max(1, read), booked_output=USUAL_CAP)


def _of_unanswered_call(cost: float, input_price: float | None, output_price: float | None) -> dict[str, int]:
    """Only the sum was kept, so it is shared equally between input and output."""
    prices = {"booked_input": (input_price or 0) * (1 + WRITE_SURCHARGE), "booked_output": output_price}
    known = {name: price for name, price in prices.items() if price}
    counts = {name: min(round(cost * 1e6 / len(known) / price), 2**31 - 1) for name, price in known.items()}
    return counts | {"booked_input": max(1, counts.get("booked_input", 0))}


def _of_answered_call(row: dict[str, Any], prices: list[float | None]) -> dict[str, int]:
    """The cost shows whether it was halved, and how much was written to the cache."""
    input_price, cached_price, output_price = prices
    if not input_price or output_price is None:
        return {}
    fresh = row["input_tokens"] - row["cached_tokens"]
    cached = row["cached_tokens"] * (input_price if cached_price is None else cached_price)
    plain = fresh * input_price + cached + row["output_tokens"] * output_price
    for share in (1, BATCH_SHARE):
        written = round((row["cost"] * 1e6 / share - plain) / (input_price * WRITE_SURCHARGE))
        is_batched = share == BATCH_SHARE
        if 0 <= written <= fresh:
            return {"cache_write_tokens": written, "is_batched": is_batched} if written or is_batched else {}
    return {}


def _book_batch(run: Any, batch: Any) -> None:
    for pk, (read, cap, temperature, has_schema, shared) in batch.requests.items():
        batch.requests[pk] = {
            "input_tokens": read,
            "reply_tokens": cap // 2,
            "max_tokens": cap,
            "temperature": temperature,
            "has_schema": has_schema,
            "cached_parts": shared,
        }
        run.calls.filter(pk=pk).update(is_batched=True, booked_input=read, booked_output=cap)
    batch.endpoint, batch.is_cancelled = run.endpoint | {"base_url": batch.base_url}, run.is_cancelling
    batch.save()


class Migration(migrations.Migration):
    dependencies = [("summarization", "0011_calls_keep_their_counts")]

    operations = [migrations.RunPython(upgrade, migrations.RunPython.noop)]
