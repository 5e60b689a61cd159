# Describes this Python as NUL-separated fields, for host.rs. It has to run on any version.
import os
import site
import sys

watched = [sys.executable, os.path.join(sys.prefix, "pyvenv.cfg")]
for folder in [*site.getsitepackages(), site.getusersitepackages()]:
    watched.append(folder)
    if os.path.isdir(folder):
        watched += [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".pth")]

fields = [
    "brevi-host",
    sys.implementation.name,
    *map(str, sys.version_info[:3]),
    sys.version,
    sys.prefix,
    sys.exec_prefix,
    sys.base_prefix,
    sys.base_exec_prefix,
    getattr(sys, "platlibdir", "lib"),
    getattr(sys.implementation, "_multiarch", ""),
    os.path.dirname(os.__file__),
    os.pathsep.join(entry for entry in sys.path if entry),
    os.pathsep.join(watched),
]
sys.stdout.buffer.write(os.fsencode("\0" + "\0".join(fields) + "\0"))
