"""Queries as SQLAlchemy writes them, for test/t/peers/orms.pl.  Prints each one's name and rows."""

from datetime import datetime, timezone
from decimal import Decimal

import sqlalchemy as sa
from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Session, declarative_base, relationship

Base = declarative_base()

labelled = sa.Table(
    "labelled",
    Base.metadata,
    sa.Column("item_id", sa.ForeignKey("items.id"), primary_key=True),
    sa.Column("label_id", sa.ForeignKey("labels.id"), primary_key=True, index=True),
    sa.Index("labelled_filters", "item_id", "label_id", postgresql_using="bitmap"),
)


class Maker(Base):
    __tablename__ = "makers"
    id = sa.Column(sa.Integer, primary_key=True)
    name = sa.Column(sa.String(20), unique=True)
    country_id = sa.Column(sa.Integer)
    items = relationship("Item", back_populates="maker")


class Label(Base):
    __tablename__ = "labels"
    id = sa.Column(sa.Integer, primary_key=True)
    name = sa.Column(sa.String(20), unique=True)


class Item(Base):
    __tablename__ = "items"
    id = sa.Column(sa.BigInteger, primary_key=True)
    brand = sa.Column(sa.String(20))
    color = sa.Column(sa.Enum("red", "green", "blue", name="color"))
    in_stock = sa.Column(sa.Boolean)
    rating = sa.Column(sa.SmallInteger)
    price = sa.Column(sa.Numeric(6, 2))
    tags = sa.Column(ARRAY(sa.Text))
    added = sa.Column(sa.DateTime(timezone=True))
    title = sa.Column(sa.Text)
    maker_id = sa.Column(sa.ForeignKey("makers.id"), index=True)
    maker = relationship(Maker, back_populates="items")
    labels = relationship(Label, secondary=labelled)
    __table_args__ = (
        sa.Index(
            "items_filters",
            *(id, brand, color, in_stock, rating, price, tags, added, maker_id),
            postgresql_using="bitmap",
        ),
    )


# Version 2 can use psycopg 3, which binds parameters in the server.
driver = "psycopg2" if sa.__version__.startswith("1.") else "psycopg"
engine = sa.create_engine(f"postgresql+{driver}://", isolation_level="AUTOCOMMIT")
Base.metadata.create_all(engine)
session = Session(engine)
session.execute(
    sa.text("""
        INSERT INTO makers TABLE source_makers;
        INSERT INTO labels TABLE source_labels;
        INSERT INTO items
        SELECT id, brand, color::color, in_stock, rating, price, tags, added, title, maker_id FROM source;
        INSERT INTO labelled TABLE source_labelled""")
)
session.execute(sa.text("VACUUM ANALYZE"))

count = select(func.count(Item.id))
day = func.date_trunc("day", Item.added)
bucket = func.floor(Item.price / 100)
tag = func.unnest(Item.tags).column_valued("tag")
queries = {
    "count": count.where(Item.color == "red", Item.in_stock.is_(True), Item.rating >= 3),
    "count of a subquery": select(func.count()).select_from(
        select(Item).filter_by(in_stock=True).subquery()
    ),
    "lists and ranges": count.where(
        Item.brand.in_(["brand 1", "brand 2"]), Item.price.between(20, Decimal("199.5"))
    ),
    "a float": count.where(Item.price < 19.5),
    "an empty list": count.where(Item.brand.not_in([]), Item.color.not_in(["red"])),
    "or, not and null": count.where(Item.rating.is_(None) | ~Item.in_stock),
    "distinct from": count.where(Item.rating.is_distinct_from(2)),
    "pairs": count.where(sa.tuple_(Item.brand, Item.rating).in_([("brand 1", 1), ("brand 2", 2)])),
    "patterns": count.where(Item.brand.ilike("%D 1%") | Item.brand.startswith("brand 2")),
    "contains": count.where(Item.tags.contains(["tag1"]), ~Item.tags.overlap(["tag21", "tag22"])),
    "any": count.where(sa.any_(Item.tags) == "tag1"),
    "times": count.where(Item.added < datetime(2025, 3, 1, tzinfo=timezone.utc)),
    "facet": count.add_columns(Item.brand).where(Item.in_stock).group_by(Item.brand),
    "facets": count.add_columns(Item.brand, Item.color).group_by(
        func.grouping_sets(Item.brand, Item.color)
    ),
    "tag facet": count.add_columns(tag).group_by(tag),
    "histogram": count.add_columns(bucket).group_by(bucket).having(func.count() > 1),
    "by day": select(day, func.count(Item.brand.distinct())).group_by(day),
    "by date": count.group_by(sa.cast(Item.added, sa.Date)),
    "filtered aggregates": select(func.avg(Item.price).filter(Item.rating > 3), func.max(Item.added)),
    "distinct": select(Item.brand, Item.color).distinct(),
    "join": count.join(Item.maker).where(Maker.country_id == 1, Item.in_stock),
    "has": count.where(Item.maker.has(Maker.name.like("maker 1%"))),
    "related facet": count.add_columns(Maker.name).outerjoin(Item.maker).group_by(Maker.name),
    "reverse relation": select(Maker.name, func.sum(Item.price)).outerjoin(Maker.items).group_by(Maker.id),
    "one label": count.join(Item.labels).where(Label.name == "label 1"),
    "all of two labels": count.where(Item.labels.any(name="label 1"), Item.labels.any(name="label 21")),
    "any of two labels": select(func.count(Item.id.distinct())).join(Item.labels).where(Label.id.in_([1, 21])),
    "without a label": count.where(~Item.labels.any(name="label 1")),
    "label facet": count.add_columns(Label.name).join(Item.labels).where(Item.in_stock).group_by(Label.name),
}

for name, query in queries.items():
    for setting in ("on", "off"):
        session.execute(sa.text(f"SET bitmap.enable_index_aggregate = {setting}"))
        session.execute(sa.text(f"SET application_name = '{name}'"))
        print(name, sorted(map(str, session.execute(query))), sep="\t")
