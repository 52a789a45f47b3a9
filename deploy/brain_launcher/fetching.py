"""Installs a program into the cache, with no root and no package manager of the user's."""

import asyncio
import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import httpx2
from filelock import FileLock

from brain_launcher.files import make_folder
from brain_launcher.programs import Package
from brain_shared.errors import Unavailable

NATS_VERSION = "v2.10.22"
NATS_RELEASE = f"https://github.com/nats-io/nats-server/releases/download/{NATS_VERSION}"


def fetch(package: Package, cache: Path) -> Path:
    """Returns its executable. After an interruption, finished packages are not fetched again."""
    if found := package.find(cache):
        return found
    prefix = package.prefix(cache)
    downloads = prefix.with_name(f"{prefix.name}.downloads")
    # Postgres may run as another user, who must be able to read all of this.
    umask = os.umask(0o022)
    try:
        make_folder(prefix.parent, 0o755)
        with FileLock(prefix.with_name(f"{prefix.name}.lock")):
            if not package.find(cache):
                print(f"Downloading {package.title} (once) into {prefix}", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                downloads.mkdir(exist_ok=True)
                if package.conda_specs:
                    asyncio.run(_install_from_conda_forge(package, prefix, downloads))
                else:
                    _install_nats(package.executable(cache), downloads)
                package.marker(cache).touch()
                shutil.rmtree(downloads)
    except Exception as error:  # rattler's errors share no base class.
        reason = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
        raise Unavailable(
            "download_failed",
            f"Could not download {package.title} ({reason}): "
            f"check the network and the space in {cache}, then start Brain again.",
        ) from error
    finally:
        os.umask(umask)
    return package.executable(cache)


async def _install_from_conda_forge(package: Package, prefix: Path, downloads: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        package.conda_specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"  {package.title}: {len(records)} packages, {megabytes:.0f} MB", file=sys.stderr)
    # A conda prefix cannot be moved, so it is built in place.
    await rattler.install(records, prefix, cache_dir=downloads / "packages")


def _install_nats(executable: Path, downloads: Path) -> None:
    executable.parent.mkdir(parents=True)
    try:
        unpack_from_debian("nats-server", "usr/sbin/nats-server", executable, downloads)
    except (OSError, subprocess.CalledProcessError):
        download_nats_release(NATS_RELEASE, executable)


def unpack_from_debian(name: str, member: str, target: Path, scratch: Path) -> None:
    """Uses the system's sources and signing keys, but private lists, so it needs no root."""
    for folder in ("lists/partial", "cache/archives/partial"):
        (scratch / folder).mkdir(parents=True, exist_ok=True)
    apt = [
        "apt-get",
        *("-o", f"Dir::State::Lists={scratch / 'lists'}"),
        *("-o", f"Dir::Cache={scratch / 'cache'}"),
        *("-o", "Debug::NoLocking=1"),
    ]
    for command in ([*apt, "update"], [*apt, "download", name]):
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
    archive = max(scratch.glob(f"{name}_*.deb"))
    subprocess.run(["dpkg-deb", "-x", archive, scratch / "root"], check=True, capture_output=True)
    shutil.copy(scratch / "root" / member, target)


def download_nats_release(release_url: str, target: Path) -> None:
    machine = platform.machine()
    processor = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    name = f"nats-server-{NATS_VERSION}-{platform.system().lower()}-{processor}"
    with httpx2.Client(follow_redirects=True, timeout=60) as client:
        sums = client.get(f"{release_url}/SHA256SUMS").raise_for_status().text
        archive = client.get(f"{release_url}/{name}.tar.gz").raise_for_status().content
    expected = [hashlib.sha256(archive).hexdigest(), f"{name}.tar.gz"]
    if expected not in (line.split() for line in sums.splitlines()):
        raise ValueError(f"the checksum of {name}.tar.gz is not the published one")
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        program = members.extractfile(f"{name}/nats-server")
        if program is None:
            raise ValueError(f"{name}.tar.gz holds no nats-server")
        target.write_bytes(program.read())
    target.chmod(0o755)
