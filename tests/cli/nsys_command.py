"""Runs `passtime nsys stats`, and reads what it prints."""

import csv
import io

from command import run


def stats(*arguments, **how):
    return run("nsys", "stats", *arguments, **how)


def text(report, capture, *arguments, form="csv", **how):
    """A report, without the blank line that follows it on the console."""
    output = stats("-q", "-r", report, "-f", form, *arguments, capture, **how).stdout
    assert not output or output.endswith("\n\n")
    return output[:-1]


def lines(report, capture, *arguments, **how):
    return text(report, capture, *arguments, **how).splitlines()


def rows(report, capture, *arguments, **how):
    output = io.StringIO(text(report, capture, *arguments, **how), newline="")
    return list(csv.DictReader(output, strict=True))
