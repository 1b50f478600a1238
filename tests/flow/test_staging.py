"""A command that is killed while it changes a build."""

import itertools
import os
import shutil

import pytest

from bitquorum.flow.store.build import Build
from bitquorum.flow.store.folder import Folder
from tests.flow.test_released_formats import STORED

FORMAT_1, FORMAT_2 = STORED / "format-1", STORED / "format-2"


def visible(folder):
    """Return the files that belong to the build itself."""
    paths = (path for path in folder.iterdir() if not path.name.startswith(("replaced-", ".bitquorum.lock")))
    return {path.name: path.is_file() and path.read_bytes() for path in paths}


def killed_copies(folder, change, monkeypatch):
    """Make a change, and return copies of the folder as a kill before each rename or removal would leave it."""
    copies, numbers = [], itertools.count()

    def after_a_copy(call):
        def run(*arguments, **options):
            copies.append(shutil.copytree(folder, folder.parent / f"killed-{next(numbers)}"))
            return call(*arguments, **options)

        return run

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink", "rmdir"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        change()
    return copies


def replace_with_another_build(folder):
    other = Build.open(FORMAT_2 / "reloadable")
    Build.create(folder, other.trained, other.held_out, other.report)


def test_after_a_kill_at_any_point_the_folder_opens_as_the_old_build_or_the_new(tmp_path, monkeypatch):
    folder = shutil.copytree(FORMAT_1 / "routed", tmp_path / "build")
    old = visible(folder)
    copies = killed_copies(folder, lambda: replace_with_another_build(folder), monkeypatch)
    new, ages = visible(folder), []
    for copy in copies:
        build = Build.open(copy)
        assert build.report.accuracy
        assert len(build.held_out.words)
        ages.append([old, new].index(visible(copy)))
        assert [visible(kept) for kept in copy.glob("replaced-*")] in ([[old]] if ages[-1] else [[], [old]])
    assert (ages == sorted(ages), ages.count(0) >= 2, ages.count(1) >= len(old)) == (True, True, True)


def test_a_first_build_that_was_killed_does_not_keep_the_next_one_out(tmp_path, monkeypatch):
    (folder := tmp_path / "build").mkdir()
    for copy in killed_copies(folder, lambda: replace_with_another_build(folder), monkeypatch):
        Folder(copy).claim(visible(folder).keys() - {"files.json"})
        assert visible(copy) in ({}, visible(folder))


def test_an_edit_made_after_the_kill_is_kept(tmp_path, monkeypatch):
    folder = Folder(tmp_path / "build")
    folder.write({"a": "old", "b": "old"})
    copies = killed_copies(folder.path, lambda: folder.write({"a": "new"}, remove=["b"]), monkeypatch)
    copy = next(each for each in copies if (each / ".bitquorum.ready").exists())
    for name in "ab":
        (copy / name).write_text("mine")
    Folder(copy).recover()
    assert Folder(copy).contents() == {"a": b"new"}
    assert [path.read_text() for path in copy.glob("?.edited-*")] == ["mine", "mine"]


@pytest.mark.parametrize(("name", "stays"), [(".ensemble.json.4242.partial", False), ("notes.partial", True)])
def test_only_bitquorums_own_leftovers_are_cleared(name, stays, tmp_path):
    folder = shutil.copytree(FORMAT_2 / "one-tick", tmp_path / "build")
    (folder / name).write_text("half")
    Build.open(folder)
    assert (folder / name).exists() == stays
