"""Queries as Django's ORM writes them, for test/t/peers/orms.pl.  Prints each one's name and rows."""

from datetime import date, datetime, timezone
from decimal import Decimal
from typing import ClassVar

import django
from django.apps import AppConfig
from django.conf import settings
from django.contrib.postgres.aggregates import BoolOr
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import PostgresIndex
from django.db import connection, models
from django.db.models import (
    Avg,
    Case,
    Count,
    Exists,
    F,
    Func,
    Max,
    Min,
    OuterRef,
    Q,
    Sum,
    When,
)
from django.db.models.functions import Cast, ExtractHour, Floor, TruncDate, TruncMonth


class Shop(AppConfig):
    name = "__main__"
    label = "shop"


settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    INSTALLED_APPS=["__main__.Shop"],
    TIME_ZONE="Europe/Paris",
    USE_TZ=True,
)
django.setup()


class BitmapIndex(PostgresIndex):
    suffix = "bitmap"


class Named(models.Model):
    name = models.CharField(max_length=20, unique=True)

    class Meta:
        abstract = True


class Country(Named):
    pass


class Maker(Named):
    country = models.ForeignKey(Country, models.CASCADE)


class Label(Named):
    pass


class Item(models.Model):
    brand = models.CharField(max_length=20)
    color = models.TextField()
    in_stock = models.BooleanField()
    rating = models.SmallIntegerField(null=True)
    price = models.DecimalField(max_digits=6, decimal_places=2)
    tags = ArrayField(models.CharField(max_length=20))
    added = models.DateTimeField()
    title = models.TextField()
    maker = models.ForeignKey(Maker, models.CASCADE, null=True)
    labels = models.ManyToManyField(Label)

    class Meta:
        db_table = "items"
        indexes: ClassVar = [
            BitmapIndex(
                name="items_filters",
                fields=["id", "brand", "color", "in_stock", "rating", "price", "tags", "added", "maker"],
            )
        ]


with connection.schema_editor() as editor:
    for model in (Country, Maker, Label, Item):
        editor.create_model(model)
    editor.add_index(Item.labels.through, BitmapIndex(name="labels_filters", fields=["item", "label"]))
connection.cursor().execute("""
    INSERT INTO shop_country TABLE source_countries;
    INSERT INTO shop_maker TABLE source_makers;
    INSERT INTO shop_label TABLE source_labels;
    INSERT INTO items TABLE source;
    INSERT INTO items_labels (item_id, label_id) TABLE source_labelled""")
connection.cursor().execute("VACUUM ANALYZE")

items = Item.objects
items_count = Count("id")
labelled = Item.labels.through.objects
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
    "related field": items.filter(maker__country__name="country 1", in_stock=True).count,
    "related facet": lambda: items.filter(color="red").values("maker__name").annotate(n=items_count),
    "related sums": lambda: items.values("maker__country__name").annotate(total=Sum(F("price") * F("rating"))),
    "excluded relative": items.exclude(maker__name="maker 1").count,
    "reverse relation": lambda: Maker.objects.annotate(n=Count("item")).values("name", "n"),
    "one label": items.filter(labels__name="label 1", in_stock=True).count,
    "all of two labels": items.filter(labels__name="label 1").filter(labels__name="label 21").count,
    "any of two labels": lambda: items.filter(labels__name__in=["label 1", "label 21"])
    .aggregate(n=Count("id", distinct=True))
    .items(),
    "distinct items": items.filter(labels__name__in=["label 1", "label 21"]).values("id").distinct().count,
    "without a label": items.exclude(labels__name="label 1").count,
    "exists": items.filter(Exists(labelled.filter(item=OuterRef("pk"), label__in=[1, 2]))).count,
    "in a subquery": items.filter(id__in=labelled.filter(label=1).values("item")).count,
    "label facet": lambda: items.filter(color="red").values("labels__name").annotate(n=items_count),
    "items of labels": lambda: Label.objects.filter(item__in_stock=True).annotate(n=Count("item")).values("name", "n"),
    "having both labels": labelled.filter(label__in=[1, 21]).values("item").annotate(n=Count("*")).filter(n=2).count,
}

for name, query in queries.items():
    for setting in ("on", "off"):
        connection.cursor().execute(f"SET bitmap.enable_index_aggregate = {setting}")
        connection.cursor().execute(f"SET application_name = '{name}'")
        result = query()
        print(name, result if isinstance(result, int) else sorted(map(str, result)), sep="\t")
