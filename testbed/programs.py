"""Installs the real servers that tests run, from conda-forge into .tools/."""

import asyncio
import fcntl
import platform
import sys
from pathlib import Path
from unittest import SkipTest

ROOT = Path(__file__).resolve().parents[1]
PREFIX = ROOT / ".tools"
PACKAGES = [
    "argocd-cli=3.4.3",
    "etcd=3.4.16",
    "kubernetes-client=1.34.3",
    "kubernetes-helm=4.2",
    "kubernetes-server=1.34.3",
    "libgomp",
    "minio-server=2025.01.20.14.49.07",
    "postgresql=18",
    "prometheus=2.34.0",
]


def program(name):
    return str(_prefix_with(name) / "bin" / name)


def library(name):
    return str(_prefix_with(name) / "lib" / name)


def _prefix_with(name):
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise SkipTest(f"this needs conda-forge's {name}, pinned for x86-64 Linux; this is {platform.platform()}")
    PREFIX.mkdir(exist_ok=True)
    stamp = PREFIX / "installed"
    with (PREFIX / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != repr(PACKAGES):
            asyncio.run(_install())
            stamp.write_text(repr(PACKAGES))
    return PREFIX


async def _install():
    import rattler

    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, PREFIX, show_progress=False)


if __name__ == "__main__":
    print(program(sys.argv[1]))
