"""Which tests a whole run takes in."""

from __future__ import annotations

import zlib
from json import load

from flakelab_journal import SELECTION_FILE, Identity, covers, repository_path

# The name of the one test that stands for a module which skipped itself as it was imported.
SKIPPED_MODULE = "(module)"


class Selection:
    """The content of the selection file, which plugin/instructions.rs writes."""

    def __init__(self) -> None:
        with open(SELECTION_FILE, encoding="utf-8") as file:
            content = load(file)
        self.root: str = content["root"]
        self.shard: dict[str, int] | None = content["shard"]
        self.finished = set(content["finished"] or ())
        self.excluded_files = set(content["excluded_files"])
        self.only_by_file: dict[str, list[str]] | None = None
        if content["only"] is not None:
            self.only_by_file = {}
            for test_id in content["only"]:
                self.only_by_file.setdefault(test_id.partition("::")[0], []).append(test_id)

    def admits_file(self, file: str) -> bool:
        path = repository_path(file, self.root)
        is_selected = self.only_by_file is None or path in self.only_by_file
        return is_selected and path not in self.excluded_files

    def admits(self, test: Identity) -> bool:
        test_id = test.test_id(self.root)
        if not self.admits_file(test.file) or test_id in self.finished:
            return False
        if self.only_by_file is not None:
            selected = self.only_by_file[repository_path(test.file, self.root)]
            if not any(covers(entry, test_id) for entry in selected):
                return False
        return self.is_in_shard(test_id)

    def is_in_shard(self, test_id: str) -> bool:
        """This is the same sum as `Shard::owns` does in Rust."""
        if self.shard is None:
            return True
        checksum = zlib.crc32(test_id.encode("utf-8", "replace"))
        return checksum % self.shard["count"] + 1 == self.shard["index"]
