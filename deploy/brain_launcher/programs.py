"""The programs that Brain fetches, and where they are kept."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

# Debian puts servers here, which is not on an ordinary user's PATH.
SYSTEM_SERVERS = "/usr/sbin"


@dataclass(frozen=True)
class Package:
    title: str
    folder_name: str
    executable_name: str
    conda_specs: tuple[str, ...] = ()

    def prefix(self, cache: Path) -> Path:
        return cache / "programs" / self.folder_name

    def executable(self, cache: Path) -> Path:
        return self.prefix(cache) / "bin" / self.executable_name

    def marker(self, cache: Path) -> Path:
        """Written last, so a prefix without it is an interrupted download."""
        return self.prefix(cache) / ".complete"

    def find(self, cache: Path) -> Path | None:
        if not self.conda_specs:
            search = os.pathsep.join([*os.get_exec_path(), SYSTEM_SERVERS])
            if found := shutil.which(self.executable_name, path=search):
                return Path(found).absolute()
        return self.executable(cache) if self.marker(cache).exists() else None


POSTGRES = Package(
    "Postgres 17 with pgvector", "postgres-17", "postgres", ("postgresql 17.*", "pgvector >=0.8")
)
NATS = Package("the NATS server", "nats", "nats-server")
OLLAMA = Package("Ollama", "ollama", "ollama", ("ollama >=0.24 cpu*",))
PACKAGES = {package.folder_name: package for package in (POSTGRES, NATS, OLLAMA)}
