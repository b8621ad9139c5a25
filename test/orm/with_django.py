"""Queries as Django's ORM writes them, for test/t/peers/orms.pl.  Prints each one's name and rows."""

from datetime import date, datetime, timezone
from decimal import Decimal
from typing import ClassVar

import django
from django.conf import settings
from django.contrib.postgres.aggregates import BoolOr
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import PostgresIndex
from django.db import connection, models
from django.db.models import Avg, Case, Count, F, Func, Max, Min, Q, Sum, When
from django.db.models.functions import Cast, ExtractHour, Floor, TruncDate, TruncMonth

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    TIME_ZONE="Europe/Paris",
    USE_TZ=True,
)
django.setup()


class BitmapIndex(PostgresIndex):
    suffix = "bitmap"


class Item(models.Model):
    brand = models.CharField(max_length=20)
    color = models.TextField()
    in_stock = models.BooleanField()
    rating = models.SmallIntegerField(null=True)
    price = models.DecimalField(max_digits=6, decimal_places=2)
    tags = ArrayField(models.CharField(max_length=20))
    added = models.DateTimeField()
    title = models.TextField()

    class Meta:
        app_label = "shop"
        db_table = "items"
        indexes: ClassVar = [
            BitmapIndex(
                name="items_filters",
                fields=["brand", "color", "in_stock", "rating", "price", "tags", "added"],
            )
        ]


with connection.schema_editor() as editor:
    editor.create_model(Item)
connection.cursor().execute("INSERT INTO items TABLE source")
connection.cursor().execute("VACUUM ANALYZE items")

items = Item.objects
items_count = Count("id")
march = datetime(2025, 3, 1, tzinfo=timezone.utc)
queries = {
    "count": items.filter(color="red", in_stock=True, rating__gte=3).count,
    "lists and ranges": items.filter(
        brand__in=["brand 1", "brand 2"], price__range=(20, Decimal("199.5"))
    ).count,
    "or, not and null": items.filter(Q(rating__isnull=True) | Q(in_stock=False))
    .exclude(rating=2)
    .count,
    "patterns": items.filter(brand__icontains="D 1", color__iexact="RED").count,
    "contains": items.filter(tags__contains=["tag1"]).count,
    "overlap": items.filter(tags__overlap=["tag1", "tag2"]).exclude(tags__contains=["tag21"]).count,
    "contained by": items.filter(tags__contained_by=["tag1", "tag21", "tag22"]).count,
    "times": items.filter(added__lt=march, added__year=2025).count,
    "dates": items.filter(added__date__gte=date(2025, 2, 1), added__week_day=2).count,
    "facet": lambda: items.filter(in_stock=True).values("brand").annotate(n=items_count),
    "having": lambda: items.values("brand", "color")
    .annotate(n=Count("pk"))
    .filter(n__gt=1)
    .order_by("-n", "brand", "color")[:5],
    "count of groups": items.values("brand").annotate(n=Count("*")).count,
    "tag facet": lambda: items.annotate(tag=Func(F("tags"), function="unnest"))
    .values("tag")
    .annotate(n=items_count),
    "histogram": lambda: items.values(bucket=Floor(F("price") / 100)).annotate(n=items_count),
    "cast": lambda: items.values(whole=Cast("price", models.IntegerField())).annotate(n=items_count),
    "by day": lambda: items.values(day=TruncDate("added")).annotate(n=Count("brand", distinct=True)),
    "by month": lambda: items.values(month=TruncMonth("added")).annotate(total=Sum("price")),
    "by hour": lambda: items.values(hour=ExtractHour("added")).annotate(n=items_count),
    "aggregate": lambda: items.aggregate(
        Min("price"), Max("added"), Avg("rating"), Count("rating"), some=BoolOr("in_stock")
    ).items(),
    "filtered aggregates": lambda: items.values("color").annotate(
        good=Count("id", filter=Q(rating__gte=4, in_stock=True)),
        cheap=Sum(Case(When(price__lt=10, then=1), default=0)),
    ),
    "distinct": lambda: items.filter(tags__contains=["tag1"]).values_list("brand").distinct(),
    "distinct count": items.values("brand", "color").distinct().count,
    "datetimes": lambda: items.datetimes("added", "day"),
}

for name, query in queries.items():
    for setting in ("on", "off"):
        connection.cursor().execute(f"SET bitmap.enable_index_aggregate = {setting}")
        connection.cursor().execute(f"SET application_name = '{name}'")
        result = query()
        print(name, result if isinstance(result, int) else sorted(map(str, result)), sep="\t")
