"""An export that stays in its original's folder."""

import pytest
import rocprof_builder as rocprof
from command import fails, notes, pick, run, show, zstd
from job_builder import write_job
from nsight_builder import training_run

LEFT_OUT = ("duplicate_source", "info")


def counts(*paths):
    return pick(show("kernels", *paths), "name", "count")


@pytest.mark.parametrize("name", ["run.passtime", "part.passtime", "run.json", "view.json.gz"])
def test_it_is_neither_added_nor_preferred(save, tmp_path, name):
    original = save(training_run(), "run.sqlite")
    wanted = counts(original)
    run("export", original, "--steps", "1", "-o", tmp_path / name)
    assert counts(tmp_path / name) != wanted
    assert counts(tmp_path) == counts(tmp_path / name, original) == wanted
    assert notes(tmp_path)[LEFT_OUT] == 1


def test_it_yields_to_a_later_recording_of_its_name(save, tmp_path):
    run("export", save(training_run(), "run.sqlite"), "-o", tmp_path / "run.passtime")
    (tmp_path / "run.sqlite").unlink()
    later = save(training_run(steps=7), "run.sqlite")
    assert counts(tmp_path) == counts(later)


def test_it_yields_to_an_original_that_was_compressed_since(save, tmp_path):
    original = save(training_run(), "run.sqlite")
    wanted = counts(original)
    run("export", original, "--steps", "1", "-o", tmp_path / "run.passtime")
    (tmp_path / "run.sqlite.zst").write_bytes(zstd(original.read_bytes()))
    original.unlink()
    assert counts(tmp_path) == wanted


def test_it_stands_in_for_an_original_that_does_not_open(save, tmp_path):
    original = save(training_run(), "run.sqlite")
    wanted = counts(original)
    run("export", original, "-o", tmp_path / "run.passtime")
    original.write_bytes(original.read_bytes()[:200])
    assert counts(tmp_path) == wanted
    assert ("unread_form", "warning") in notes(tmp_path)


def test_an_export_of_another_file_of_the_same_name_counts(save, tmp_path):
    other = save(training_run(pid=200), "elsewhere/run.sqlite")
    save(training_run(), "run.sqlite")
    run("export", other, "-o", tmp_path / "other.passtime")
    assert counts(tmp_path)[0] == ("gemm", 20)


def test_an_export_of_a_set_of_files(tmp_path):
    wanted = counts(rocprof.v3_csv(tmp_path))
    run("export", tmp_path, "-o", tmp_path / "all.passtime")
    assert counts(tmp_path) == wanted


@pytest.mark.parametrize("name", ["all.passtime", "all.json"])
def test_an_export_of_several_ranks(tmp_path, name):
    write_job(tmp_path, 3)
    ranks = sorted(tmp_path.iterdir())
    wanted = show("sources", tmp_path)
    run("export", tmp_path, "-o", tmp_path / name)
    assert show("sources", tmp_path) == wanted
    ranks[0].unlink()
    assert "2 of the 3 sources" in fails(tmp_path, code=2)
