"""The docs say what the product does: their examples run, their tables are current and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import neurogrow as ng
from neurogrow.spec.sources import examples
from tests.docs.tables import PAGES, ROOT, filled
from tests.programs import program

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
RUNNABLE = re.compile(r"^(?:```(?:python|yaml|console)|neurogrow )", re.M)
NUMBER = re.compile(r" *([-+]?\d+\.\d+)")


def text_of(page):
    return page.read_text(encoding="utf-8")


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def assert_shows(printed, shown):
    """A line of `...` stands for any lines. Numbers may differ by what another processor's rounding could cause."""
    passages = (NUMBER.split(passage) for passage in shown.split("...\n"))
    pattern = "(?:.*\n)*".join(NUMBER.pattern.join(map(re.escape, pieces[::2])) for pieces in passages)
    match = re.fullmatch(pattern, printed)
    assert match, printed
    expected = [float(number) for number in NUMBER.findall(shown)]
    assert [float(number) for number in match.groups()] == pytest.approx(expected, rel=0.002, abs=1e-5), printed


@each([page for page in PAGES if RUNNABLE.search(text_of(page))])
def test_examples_run(page, cli, here, tables, monkeypatch):
    for name in "table.csv", "new-rows.csv", "soil.csv":
        shutil.copy(tables / "clean.csv", name)
    monkeypatch.syspath_prepend(here)
    names = {"__name__": "example"}

    def run(line):
        done = cli(*shlex.split(line, comments=True)[1:])
        assert done.code == 0, f"{line}\n{done.err}"
        return done.out

    for language, code in BLOCK.findall(text_of(page)):
        if named := re.match(r"# (\w+\.(?:py|yaml))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, names)
        elif language == "yaml":
            Path("block.yaml").write_text(code, encoding="utf-8")
            run("neurogrow validate block.yaml")
        elif language == "c":
            Path("main.c").write_text(code, encoding="utf-8")
        elif language == "console":
            command, _, shown = code.removeprefix("$ ").partition("\n")
            assert_shows(run(command), shown)
        for line in code.splitlines() if language == "sh" else ():
            if line.startswith("neurogrow "):
                run(line)
            elif line.startswith("cc "):
                subprocess.run([program("cc"), *line.split()[1:]], check=True)
                subprocess.run(["./main"], check=True)


def test_the_readme_s_main_command_and_spec_work(cli, here):
    readme = text_of(ROOT / "README.md")
    Path("parity.yaml").write_text(dict(BLOCK.findall(readme))["yaml"], encoding="utf-8")
    for command in re.findall(r"(?:bin/|with\s`)neurogrow ([^`\n]+)", readme):
        assert cli(*command.split()).code == 0
    assert {"spirals.model.json", "spirals.svg", "spirals.html", "parity.svg"} <= {path.name for path in here.iterdir()}


def test_ci_calls_the_readme_s_test_command():
    (command,) = re.findall(r"^.*bin/pytest.*$", text_of(ROOT / "README.md"), re.M)
    assert command in text_of(ROOT / ".ci" / "run")


@each([page for page in PAGES if "<!-- end -->" in text_of(page)])
def test_generated_tables_are_current(page):
    assert text_of(page) == filled(text_of(page)), "run python -m tests.docs.tables"


@each(PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text_of(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.+)$", text_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("base", [ng.Strategy, ng.Rule, ng.Refiner])
def test_every_algorithm_has_an_example_and_its_options_in_the_docs(base):
    docs = "".join(map(text_of, PAGES))
    for name, component in ng.Registry().all(base).items():
        assert name in examples()
        assert re.search(rf"^#+ {name}$", docs, re.M), name
        for option, field in component.model_fields.items():
            assert re.search(rf"^\| `{option}`.* \| {re.escape(field.description)}", docs, re.M), (name, option)


def test_the_gallery_has_every_strategy():
    page = text_of(ROOT / "docs" / "strategies.md")
    assert [name for name in ng.Registry().all(ng.Strategy) if f"(images/{name}.svg)" not in page] == []
