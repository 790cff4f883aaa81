import asyncio
import sqlite3
from contextlib import closing, suppress

import pytest
from council.flows.patient_server import begin_as_writer, close_failed_cursors, patient
from sqlalchemy import event
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext.asyncio import create_async_engine


@pytest.mark.parametrize(("method", "values"), [("execute", (1,)), ("executemany", [(1,)])])
def test_a_cursor_that_met_the_lock_is_closed_at_once(method, values):
    async def meet_the_lock():
        engine = create_async_engine("sqlite+aiosqlite:///prefect.db", connect_args={"timeout": 0})
        event.listen(engine.sync_engine, "do_connect", close_failed_cursors)
        try:
            async with engine.connect() as holder, engine.connect() as other:
                await holder.exec_driver_sql("CREATE TABLE runs (id)")
                await holder.exec_driver_sql("INSERT INTO runs VALUES (0)")
                cursor = await (await other.get_raw_connection()).driver_connection.cursor()
                with pytest.raises(sqlite3.OperationalError, match="locked"):
                    await getattr(cursor, method)("INSERT INTO runs VALUES (?)", values)
                with pytest.raises(sqlite3.ProgrammingError, match="closed cursor"):
                    await cursor.fetchall()
        finally:
            await engine.dispose()

    asyncio.run(meet_the_lock())


def test_a_request_that_a_rival_always_overtakes_succeeds_at_its_second_attempt():
    statuses, sent = [], []
    engine = create_async_engine("sqlite+aiosqlite:///prefect.db", isolation_level="AUTOCOMMIT")
    event.listen(engine.sync_engine, "before_cursor_execute", begin_as_writer, retval=True)

    async def read_then_write(_scope, _receive, send):
        async with engine.connect() as own:
            await own.exec_driver_sql("BEGIN DEFERRED")
            await own.exec_driver_sql("SELECT * FROM runs")
            with suppress(sqlite3.OperationalError):
                rival.execute("INSERT INTO runs VALUES ('rival')")
            try:
                await own.exec_driver_sql("INSERT INTO runs VALUES ('own')")
                statuses.append(201)
            except OperationalError:
                statuses.append(503)
            await own.exec_driver_sql("COMMIT")
        await send({"status": statuses[-1]})

    async def keep(message):
        sent.append(message)

    async def submit():
        try:
            await patient(read_then_write)({"type": "http"}, None, keep)
        finally:
            await engine.dispose()

    with closing(sqlite3.connect("prefect.db", timeout=0, autocommit=True)) as rival:
        rival.executescript("PRAGMA journal_mode = WAL; CREATE TABLE runs (id)")
        asyncio.run(submit())
        assert rival.execute("SELECT id FROM runs").fetchall() == [("rival",), ("own",)]
    assert (statuses, sent) == ([503, 201], [{"status": 201}])
