"""An exhibit as a LaTeX table, for the package booktabs."""

import re
from collections.abc import Iterable

from evaluation.exhibits.parts import Exhibit

_SPELLINGS = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
        "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}",
        # At the start of a row, these would belong to the line break before it.
        "[": "{[}", "]": "{]}", "*": "{*}",
        # Those of our own characters that pdfLaTeX does not know.
        "−": "$-$", "ε": r"$\varepsilon$", "α": r"$\alpha$", "↓": r"$\downarrow$", "→": r"$\rightarrow$",
        "\N{NARROW NO-BREAK SPACE}": r"\,", "\N{NO-BREAK SPACE}": "~",
    }
)  # fmt: skip
UPRIGHT_FROM_COLUMNS = 9
PREAMBLE = "% Needs \\usepackage[T1]{fontenc} and \\usepackage{booktabs,graphicx}.\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\x00-\x20\x7f]+", " ", text).translate(_SPELLINGS)


def _line(texts: Iterable[str]) -> str:
    return "    " + " & ".join(texts) + r" \\"


def as_latex(exhibit: Exhibit) -> str:
    heads = [*map(_escaped, exhibit.columns)]
    if exhibit.is_grid and len(heads) >= UPRIGHT_FROM_COLUMNS:
        heads[1:] = [rf"\rotatebox{{90}}{{{head}}}" for head in heads[1:]]
    others = len(heads) - 1
    kind = rf"p{{{0.65 / others:.2f}\linewidth}}" if exhibit.is_prose else "r"
    lines = [
        r"\begin{table}[htbp]",
        r"  \centering",
        rf"  \caption{{{_escaped(' '.join([f'{exhibit.title}.'.replace('?.', '?'), *exhibit.notes]))}}}",
        rf"  \label{{tab:{exhibit.key}}}",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"  \begin{{tabular}}{{l{kind * others}}}",
        r"    \toprule",
        _line(heads),
        r"    \midrule",
    ]
    for row in exhibit.rows:
        lines += [r"    \midrule"] * row.is_sum
        lines.append(_line(_escaped(cell.text) for cell in (row.name, *row.cells)))
    return "\n".join([*lines, r"    \bottomrule", r"  \end{tabular}}", r"\end{table}", ""])
