import asyncio
import threading

import pytest

from tradememory_site.serving.threads import Threads


def test_no_more_run_at_once_than_it_has_threads_and_the_last_to_finish_gets_the_next():
    async def scenario():
        threads, gates = Threads(2, "test"), [threading.Event() for _ in range(3)]

        def held_by(gate):
            return lambda: (gate.wait(10), threading.get_ident())[1]

        first, second, third = (asyncio.ensure_future(threads.run(held_by(gate))) for gate in gates)
        gates[2].set()
        gates[1].set()
        assert await second == await third  # the third had to wait for the second's thread
        gates[0].set()
        assert await first != await second
        assert [await threads.run(threading.get_ident) for _ in range(3)] == [await first] * 3

    asyncio.run(scenario())


def test_a_thread_outlives_a_failure_and_a_request_that_was_given_up():
    async def scenario():
        threads, gate, ran = Threads(1, "test"), threading.Event(), []
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: ran.append(context))
        with pytest.raises(ZeroDivisionError):
            await threads.run(lambda: 1 / 0)
        running = asyncio.ensure_future(threads.run(lambda: gate.wait(10)))
        waiting = asyncio.ensure_future(threads.run(lambda: ran.append("the one that waited")))
        await asyncio.sleep(0)
        waiting.cancel()
        running.cancel()
        gate.set()
        assert (await threads.run(lambda: 7), ran) == (7, [])

    asyncio.run(scenario())
