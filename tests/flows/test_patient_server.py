import asyncio
import sqlite3

import pytest
from council.flows.patient_server import close_failed_cursors
from sqlalchemy import event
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
