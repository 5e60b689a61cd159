"""asyncio: tasks, contexts, threads, and streams on loopback."""
import asyncio
import contextvars
import queue

request = contextvars.ContextVar("request", default="none")


async def lines(reader):
    try:
        while line := await reader.readline():
            yield line
    finally:
        await asyncio.sleep(0)


async def serve(reader, writer):
    async for line in lines(reader):
        writer.write(line.upper())
    writer.close()


async def ask(address, name):
    request.set(name)
    reader, writer = await asyncio.open_connection(*address)
    writer.write(f"{name}\n".encode() * 3)
    writer.write_eof()
    answer = await reader.read()
    writer.close()
    await writer.wait_closed()
    return answer, await asyncio.to_thread(request.get)


async def fail(error):
    await asyncio.sleep(0)
    raise error


async def ticks(label):
    try:
        yield
    finally:
        await asyncio.sleep(0)
        print("closed", label)


async def main():
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        address = server.sockets[0].getsockname()
        print(await asyncio.gather(ask(address, "one"), ask(address, "two")), request.get())
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(it) for it in [fail(KeyError(1)), fail(OSError(2)), asyncio.Event().wait()]]
    except* (KeyError, OSError) as errors:
        print(errors.exceptions, [task.cancelled() for task in tasks])
    try:
        await asyncio.wait_for(asyncio.Future(), 0.001)
    except TimeoutError as error:
        print(repr(error))
    await anext(ticks("when dropped"))
    for _ in range(5):
        await asyncio.sleep(0)
    kept = ticks("at shutdown")
    await anext(kept)
    return kept


print(asyncio.run(main()).ag_frame)

waiting = queue.SimpleQueue()
waiting.put(1)
print(type(waiting), waiting.qsize(), waiting.get(timeout=1), waiting.empty())
for options in [{"block": False}, {"timeout": 0.001}, {"timeout": -1}]:
    try:
        waiting.get(**options)
    except (queue.Empty, ValueError) as error:
        print(repr(error))
