"""A plain git repository, for tests that build nothing."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

SETTINGS = "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always"


@dataclass
class Repo:
    root: Path

    @classmethod
    def create(cls, root, *options):
        root.mkdir(parents=True)
        cls(root).git("init", "--initial-branch=main", *options)
        cls(root).git("config", "uploadpack.allowFilter", "true")
        return cls(root)

    def git(self, *arguments):
        done = subprocess.run(["git", *SETTINGS, *map(str, arguments)], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change")
        return self.git("rev-parse", "HEAD")

    def clone(self, folder, *options):
        self.git("clone", *options, f"file://{self.root}", folder)
        return Repo(folder)
