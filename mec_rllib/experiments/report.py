"""A reproduction's report: one HTML file, with its figures, data and tables beside it."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from mec_rllib.evaluation.comparison import Row, percent
from mec_rllib.evaluation.export import with_split_intervals, write_latex
from mec_rllib.evaluation.figures import figure
from mec_rllib.output import cell_text, columns_of, write_csv, write_file

HELD, FAILED, UNCLEAR = "held", "did not hold", "not shown"


class Report:
    def __init__(self, folder: Path, title: str, method: str) -> None:
        self.folder, self.title, self.method = folder, title, method
        self.claims: list[Row] = []
        self.sections: list[dict[str, Any]] = []

    def claim(self, claim: str, measured: str, verdict: str | bool) -> None:
        verdict = verdict if isinstance(verdict, str) else HELD if verdict else FAILED
        self.claims.append({"claim": claim, "measured": measured, "verdict": verdict})

    def claim_lower(self, claim: str, differences: dict[str, Row]) -> None:
        """A claim that every one of these `compare` rows is below its baseline. The weakest one is shown."""
        ends = {name: row["difference_interval"] or (row["difference"],) * 2 for name, row in differences.items()}
        weakest = max(ends, key=lambda name: (ends[name][0] > 0, ends[name][1]))
        low, high = ends[weakest]
        measured = f"{weakest}: {percent(differences[weakest]['difference'], ends[weakest])}"
        others = f" (the weakest of {len(ends)})" if len(ends) > 1 else ""
        self.claim(claim, measured + others, HELD if high < 0 else FAILED if low > 0 else UNCLEAR)

    @contextmanager
    def section(
        self, name: str, title: str, text: str, data: Sequence[Row], table: Sequence[Row], size: tuple[float, float]
    ) -> Iterator[Figure]:
        """Gives the section's figure to draw on."""
        picture = self.folder / "figures" / f"{name}.png"
        with figure(picture, picture.with_suffix(".pdf"), size=size) as canvas:
            yield canvas
        write_csv(self.folder / "data" / f"{name}.csv", list(map(with_split_intervals, data)))
        write_latex(self.folder / "tables" / f"{name}.tex", table, title)
        encoded = base64.b64encode(picture.read_bytes()).decode()
        self.sections.append({"name": name, "title": title, "text": text, "table": table, "picture": encoded})

    def write(self) -> None:
        write_csv(self.folder / "data" / "claims.csv", self.claims)
        write_latex(self.folder / "tables" / "claims.tex", self.claims, "The paper's claims")
        templates = jinja2.Environment(loader=jinja2.PackageLoader("mec_rllib.experiments"), autoescape=True)
        page = templates.get_template("report.html").render(report=self, columns_of=columns_of, text=cell_text)
        write_file(self.folder / "report.html", page)
