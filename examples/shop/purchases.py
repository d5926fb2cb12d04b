"""The shop's own database. Buyers' addresses stay here; paidonce never sees them."""

import os

from sqlalchemy import Column, MetaData, String, Table, create_engine

engine = create_engine(os.environ.get("DATABASE_URL", "sqlite:///shop.db"))
purchases = Table(
    "purchases",
    MetaData(),
    Column("order_id", String, primary_key=True),
    Column("email", String, nullable=False),
)
purchases.create(engine, checkfirst=True)
