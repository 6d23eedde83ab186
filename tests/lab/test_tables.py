"""Tables for a paper. Markdown is read back by a Markdown parser, and LaTeX by TeX."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from reorderlib import lab
from reorderlib.lab import tables

RESULTS = pd.DataFrame(
    [
        ("news", "a", 100, "0.50 [0.40, 0.60]", 96.4277),
        ("news", "b", 100, "-0.70 [-0.80, -0.60]", 119.934),
        ("news", "theirs", None, "0.9", 80),
        ("tales", "a", 20, "0.21 [0.10, 0.30]", 7),
        ("tales", "b", 20, "0.21 [0.12, 0.33]", None),
        ("tales", "c", 20, "0.09 [0.00, 0.20]", 8),
        ("poems", "a", 5, "0.99 [0.90, 1.00]", 5),
    ],
    columns=["dataset", "system", "n", "tau", "perplexity"],
)
EMPHASIS = {"best": True, "lowest": "perplexity", "within": "dataset", "published": RESULTS.system == "theirs"}
TEXTS = ["[a]", "*b<", r"\input{x} & 5% #1", "_x_ $y$ ~~z~~ ^", "<b>a|b</b>", "--flag", "[x](y)", "007", "café"]
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def parsed(html):
    return ElementTree.fromstring(html[html.index("<table") :])


def markdown(table, folder, **emphasis):
    tables.write_table(table, folder / "t", "Caption", **emphasis)
    return parsed(MarkdownIt("gfm-like", {"linkify": False}).render((folder / "t.md").read_text(encoding="utf-8")))


def texts(element, tag):
    return ["".join(found.itertext()) for found in element.iter(tag)]


def compiled(folder, body):
    """The log of pdflatex."""
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.tex").write_text(source)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def test_the_best_is_bold_among_rivals_and_published_rows_stand_apart(tmp_path):
    page = markdown(RESULTS, tmp_path, **EMPHASIS)
    assert texts(page, "strong") == ["0.50", "96.4", "0.21", "7.0", "0.21"]
    assert texts(page, "em") == ["news", "theirs", "0.9", "80.0"]
    assert texts(page, "th") == ["dataset", "system", "n", "Kendall's τ", "perplexity"]
    latex = (tmp_path / "t.tex").read_text()
    assert re.findall(r"selectfont ([\d.]+)", latex) == texts(page, "strong")
    assert "\\addlinespace\n\\textit{news} & \\textit{theirs}" in latex
    assert latex.count("\\midrule\n") == 3


def test_nothing_is_bold_unasked_and_the_csv_is_never_dressed(tmp_path):
    assert not texts(markdown(RESULTS, tmp_path), "strong")
    assert "Bold" not in (tmp_path / "t.md").read_text(encoding="utf-8")
    markdown(RESULTS, tmp_path, **EMPHASIS)
    assert "Bold" in (tmp_path / "t.md").read_text(encoding="utf-8")
    assert (tmp_path / "t.csv").read_text() == RESULTS.to_csv(index=False, float_format="%.6g", lineterminator="\n")


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([1, 2.9], ["1.0", "2.9"]),
        ([12345.0, None], ["12345", ""]),
        ([0.5, 3e-7], ["0.5", "3e-07"]),
        ([2**62 + 1, 0], [str(2**62 + 1), "0"]),
        ([True, False], ["True", "False"]),
        ([float("inf"), 0.25], ["inf", "0.25"]),
    ],
)
def test_a_column_has_one_number_of_decimals(values, shown, tmp_path):
    assert texts(markdown(pd.DataFrame({"x": values}), tmp_path), "td") == shown


def test_text_reads_back_as_it_was(tmp_path):
    table = pd.DataFrame({"<i>": TEXTS})
    published = [True] * len(TEXTS)
    for page in markdown(table, tmp_path, published=published), parsed(tables.to_html(tables.arrange(table))):
        assert texts(page, "th") + texts(page, "td") == ["<i>", *TEXTS]


@pytest.mark.parametrize(
    ("emphasis", "said"),
    [
        ({"best": "pmr"}, "`best` names .'pmr'."),
        ({"within": ["corpus"]}, "`within` names"),
        ({"lowest": "system"}, "holds text"),
        ({"published": [True]}, "each of the table's 7 rows"),
        ({"published": RESULTS.system}, "True or False"),
    ],
)
def test_a_wrong_option_is_named_before_anything_is_written(emphasis, said, tmp_path):
    with pytest.raises(ValueError, match=said):
        tables.write_table(RESULTS, tmp_path / "t", "Caption", **emphasis)
    assert not list(tmp_path.iterdir())


def test_a_notebook_shows_what_it_writes(workspace, monkeypatch):
    shown = []
    monkeypatch.setattr("reorderlib.lab.notebook.display", lambda *parts: shown.extend(parts))
    lab.Notebook("99", {"profile": "quick"}).table(RESULTS, "t", "Caption", best="tau")
    assert texts(parsed(shown[1].data), "b") == ["0.99"]
    assert "**0.99**" in (workspace / "figures/quick/99_t.md").read_text(encoding="utf-8")


@needs_tex
def test_awkward_text_and_every_committed_table_compile(tmp_path):
    committed = sorted(Path(__file__).parents[2].glob("figures/full/[0-9]*.csv"))
    assert committed
    frames = [pd.DataFrame({"[id]": TEXTS}), RESULTS[:0], *map(pd.read_csv, committed)]
    for k, frame in enumerate(frames):
        tables.write_table(frame, tmp_path / f"t{k}", "Two\nlines", best=True)
    compiled(tmp_path, "\n\n".join(rf"\input{{t{k}}}" for k in range(len(frames))))


@needs_tex
def test_decimal_points_stand_below_each_other(tmp_path):
    tables.write_table(RESULTS[["dataset", "tau"]], tmp_path / "t", "Caption", best=True, within="dataset")
    # TeX reports where it has set each value's point.
    point = r"\pdfsavepos\write16{point at \the\pdflastxpos}."
    marked = re.sub(r"(?m)^(\w+ & [^&.]*\d)\.", lambda found: found[1] + point, (tmp_path / "t.tex").read_text())
    places = re.findall(r"point at (\d+)", compiled(tmp_path, marked))
    assert len(places) == len(RESULTS)
    assert max(map(int, places)) - min(map(int, places)) < 65536 / 10  # a tenth of a point


@pytest.mark.parametrize("text", ["x;=1+1", "x\t@SUM(1)", "x; =1"])
def test_a_formula_after_another_delimiter_is_quoted(text):
    assert tables.to_csv(pd.DataFrame({"name": [text]})).splitlines()[1] == f'"{text}"'


@pytest.mark.parametrize("text", ["-0.002 [-0.051, 0.047], n = 1,930", "-1.0 [-inf, inf] (n = 1)", "-3e-07", "-5%"])
def test_a_negative_result_has_no_apostrophe_but_a_formula_that_starts_alike_has(text):
    plain, formula = tables.to_csv(pd.DataFrame({"ours": [text, f"{text}+SUM(A1)"]})).splitlines()[1:]
    assert "'" not in plain and "'-" in formula


@pytest.mark.parametrize(
    ("name", "advice"), [("Zoë's τ", []), ("χ²", ["XeLaTeX"]), ("Москва", ["XeLaTeX"]), ("a" * 50, ["resizebox"])]
)
def test_latex_says_what_a_table_needs(tmp_path, name, advice):
    tables.write_table(pd.DataFrame({"system": [name], "again": [name]}), tmp_path / "t", "Caption")
    text = (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert [word for word in ("XeLaTeX", "resizebox") if word in text] == advice
