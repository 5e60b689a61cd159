import errno, os, pathlib, shutil, signal, subprocess, sys, tempfile, threading, time

with tempfile.TemporaryDirectory(dir=".") as folder:
    root = pathlib.Path(folder)
    (root / "a/b").mkdir(parents=True)
    (root / "a/b/f.txt").write_text("hello")
    (root / "a/link").symlink_to("b/f.txt")
    os.utime(root / "a/link", (1.5, 2.25))
    shutil.copytree(root / "a", root / "c", symlinks=True)
    print(sorted(str(path.relative_to(root)) for path in root.rglob("*")), os.readlink(root / "c/link"))
    status = (root / "c/b/f.txt").stat()
    print(status.st_size, status.st_mtime, status[8], status.st_mtime_ns, len(status))
    print(sorted((entry.name, entry.is_dir(), entry.is_file(), entry.is_symlink()) for entry in os.scandir(root / "a")))
print(os.listdir(), os.listdir(b"."))
for action in [lambda: os.rename("x", "y"), lambda: os.stat(None), lambda: os.mkdir("."), lambda: os.close(99), lambda: subprocess.run("./no")]:
    try:
        action()
    except (OSError, TypeError) as error:
        print(repr(error), error, errno.errorcode.get(getattr(error, "errno", 0)))

child = subprocess.run([sys.executable, "-c", "print(input() * 2); exit(3)"], input="ab\n", capture_output=True, text=True)
print(child.stdout, child.returncode)

signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    time.sleep(30)
except KeyboardInterrupt:
    print("interrupted")

date = time.gmtime(86400 * 365.25)
print(date, date.tm_zone, time.strftime("%Y-%m-%d %H:%M %a", date), time.asctime(date), time.strptime("2020-02-03", "%Y-%m-%d")[:8])

local, lock, totals = threading.local(), threading.RLock(), []


def work(number):
    local.value = number
    time.sleep(0.002)
    with lock, lock:
        totals.append(local.value)


threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
print(sorted(totals), hasattr(local, "value"), threading.Event().wait(0.001))

import contextvars

variable = contextvars.ContextVar("variable", default=0)
token = variable.set(1)
context = contextvars.copy_context()
context.run(variable.set, 2)
print(variable.get(), context[variable], token.old_value, variable.reset(token), variable.get(), list(context.values()))
