"""Which files a sync leaves out, by Git's rules."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from brain_shared.decoding import decode

IGNORE_FILES = (".gitignore", ".brainignore")
_DEFAULTS = (
    # Environment files are listed, so that a user sees that they were skipped.
    *(".*", "!.env", "!.env.*", ".*/"),
    *("node_modules/", "__pycache__/", "lost+found/", "@eaDir/", "Thumbs.db", "desktop.ini"),
    # What editors and browsers write on the way to a file.
    *("*~", r"\#*#", "~$*", "*.swp", "*.tmp", "*.part", "*.crdownload", "*___jb_*___"),
)


@dataclass(frozen=True)
class _Rule:
    base: int
    """How many parts of a path lie above the folder that holds the rule."""
    glob: str
    pattern: GitIgnoreSpecPattern
    for_git: bool

    def matches(self, parts: tuple[str, ...], is_folder: bool) -> bool:
        # The library also matches whatever lies below a match. Git judges each entry by itself,
        # so that `!docs/` does not bring back an ignored file inside docs.
        parts = parts[self.base :]
        if "/" not in self.glob:
            parts = parts[-1:]
        elif "**" not in self.glob and len(parts) != self.glob.lstrip("/").count("/") + 1:
            return False
        elif self.glob.endswith("/**"):
            is_folder = False  # It matches what is inside a folder, and not the folder.
        return self.pattern.match_file("/".join(parts) + ("/" if is_folder else "")) is not None


@dataclass(frozen=True)
class Ignores:
    """The rules in force inside one folder. The last that matches decides."""

    _rules: tuple[_Rule, ...]
    _parts: tuple[str, ...] = ()

    @classmethod
    def above(cls, root: Path) -> Self:
        """The defaults, and the rules of the Git repository that `root` lies in."""
        defaults = cls(tuple(_parse(_DEFAULTS, 0)))
        top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
        inherited, folder = cls(()), top
        for name in root.relative_to(top).parts:
            inherited = inherited.with_files_in(folder)
            if inherited.ignores(name, is_folder=True):
                return defaults  # The repository disowns the folder, and the user asked for it.
            inherited, folder = inherited.inside(name), folder / name
        return cls(defaults._rules + inherited._rules, inherited._parts)

    def with_files_in(self, folder: Path) -> Self:
        """Raises `OSError` for rules that cannot be read: they might hide something."""
        rules = self._rules
        for name in IGNORE_FILES:
            if (file := folder / name).is_file():
                lines = decode(file.read_bytes()).text.removeprefix("\ufeff").splitlines()
                rules += tuple(_parse(lines, len(self._parts), for_git=name == ".gitignore"))
        return type(self)(rules, self._parts)

    def inside(self, name: str) -> Self:
        return type(self)(self._rules, (*self._parts, _composed(name)))

    def ignores(self, name: str, *, is_folder: bool) -> bool:
        parts = (*self._parts, _composed(name))
        kept_by_git = False
        for rule in reversed(self._rules):
            if (rule.for_git and kept_by_git) or not rule.matches(parts, is_folder):
                continue
            if rule.pattern.include or not rule.for_git:
                return bool(rule.pattern.include)
            # `!.obsidian/` in a .gitignore undoes Git's rules, and not Brain's.
            kept_by_git = True
        return False


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _parse(lines: Iterable[str], base: int, *, for_git: bool = False) -> list[_Rule]:
    rules: list[_Rule] = []
    for line in map(_composed, lines):
        with suppress(ValueError):  # Git passes over a malformed line too.
            pattern = GitIgnoreSpecPattern(line)
            if pattern.include is not None:
                glob = line.removeprefix("!").rstrip().rstrip("/")
                rules.append(_Rule(base, glob, pattern, for_git))
    return rules
