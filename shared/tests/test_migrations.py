import asyncio

import pytest
from alembic import command
from sqlalchemy import text

from brain_shared.database import SCHEMAS, open_database
from brain_shared.errors import Conflict, StorageFull, Unavailable
from brain_shared.migrating import migrate, run_alembic
from brain_shared.settings import CommonSettings
from testkit.databases import sql

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^alembic'"


def opening(url):
    return open_database(CommonSettings(database_url=url), "steering")


async def test_migrations_match_the_tables_and_can_be_undone(database_url):
    await run_alembic(database_url, SCHEMAS, command.check)
    await run_alembic(database_url, SCHEMAS, lambda config: command.downgrade(config, "base"))
    assert sql(database_url, TABLES) == []
    await migrate(database_url)
    assert ("query_log",) in map(tuple, sql(database_url, TABLES))


async def test_migrators_may_run_at_once(empty_database_url):
    await asyncio.gather(*(migrate(empty_database_url) for _ in range(3)))
    async with opening(empty_database_url) as database, database.autocommit() as connection:
        assert await connection.scalar(text("SELECT count(*) FROM steering_notes")) == 0


async def test_a_failed_migration_changes_nothing(empty_database_url):
    sql(empty_database_url, "CREATE TABLE steers ()")
    with pytest.raises(Conflict, match='"steers" already exists'):
        await migrate(empty_database_url)
    assert [row["tablename"] for row in sql(empty_database_url, TABLES)] == ["steers"]


async def test_a_service_asks_for_migration(empty_database_url):
    with pytest.raises(Conflict, match="Run `brain migrate`"):
        await opening(empty_database_url).__aenter__()


async def test_data_from_a_newer_release_is_refused(database_url):
    sql(database_url, "UPDATE alembic_version_steering SET version_num = '9999'")
    with pytest.raises(Conflict, match="newer release"):
        await opening(database_url).__aenter__()
    with pytest.raises(Conflict, match="newer release"):
        await migrate(database_url)


async def test_a_missing_database_is_named(database_url):
    with pytest.raises(Unavailable, match="does not exist"):
        await opening(database_url + "_not").__aenter__()


async def test_a_full_disk_is_named(database_url):
    async with opening(database_url) as database:
        with pytest.raises(StorageFull, match="Free some space"):
            async with database.transaction() as connection:
                await connection.execute(text("DO $$ BEGIN RAISE disk_full; END $$"))
