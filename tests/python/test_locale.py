"""The package inside a program that has called setlocale."""

import locale

import pytest
from compare_builder import loop
from samples import turkish, write_samples

import passtime


def results(paths, runs):
    found = []
    for path in paths:
        with passtime.open(path) as run:
            found += [list(run.table(name)) for name in ("kernels", "copies", "phases", "health")]
            found += [str(run.summary()), run.table("kernels")._repr_html_()]
    compared = passtime.compare(*runs, threshold=0.025, budgets="forward<=+12.5%")
    return [*found, compared.markdown, compared.change]


@pytest.mark.filterwarnings("ignore::passtime.IncompleteWarning")
def test_results_do_not_follow_the_locale(tmp_path, monkeypatch):
    paths = [sample.path for sample in write_samples(tmp_path).values()]
    runs = [loop(scale=scale).write(tmp_path / f"{scale}.sqlite") for scale in (1, 1.1)]
    expected = results(paths, runs)
    monkeypatch.setenv("LOCPATH", str(turkish(tmp_path)))
    before = locale.setlocale(locale.LC_ALL)
    locale.setlocale(locale.LC_ALL, "tr_TR")
    try:
        assert locale.str(1.5) == "1,5"
        assert results(paths, runs) == expected
    finally:
        locale.setlocale(locale.LC_ALL, before)
