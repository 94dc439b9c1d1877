"""Many rows as one JSON text, which the database builds far sooner than Python could fetch them."""

from typing import Any

from django.db.models import Aggregate, Func, QuerySet, TextField


class _Row(Func):
    function = "JSON_ARRAY"

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, function="JSON_BUILD_ARRAY")


class Packed(Aggregate):
    """A list of rows, in any order. Each is a list of these fields."""

    function = "JSON_GROUP_ARRAY"

    def __init__(self, *fields: Any) -> None:
        super().__init__(_Row(*fields, output_field=TextField()), output_field=TextField())

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="JSON_AGG(%(expressions)s)::text")


def packed(rows: QuerySet[Any], *fields: Any) -> str:
    return rows.aggregate(packed=Packed(*fields))["packed"] or "[]"


def packed_by_task(rows: QuerySet[Any], *fields: Any) -> dict[int, str]:
    return dict(rows.order_by().values_list("task").annotate(packed=Packed(*fields)))
