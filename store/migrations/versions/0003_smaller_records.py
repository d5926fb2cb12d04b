"""Compressed records and hourly sums: every SQL file in the folder `0003`, in order of name."""

from pathlib import Path

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for path in sorted(Path(__file__).with_name("0003").glob("*.sql")):
        op.get_bind().exec_driver_sql(path.read_text("utf-8").replace("%", "%%"))
