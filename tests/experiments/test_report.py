import pytest

from mec_rllib.experiments.report import Report


@pytest.mark.parametrize(
    ("intervals", "verdict", "shown"),
    [
        ([(-0.3, -0.2), (-0.2, -0.1)], "held", "1: "),
        ([(-0.1, 0.1), (-0.2, -0.1)], "not shown", "0: "),
        ([(-0.1, 0.9), (0.1, 0.2)], "did not hold", "1: "),
    ],
)
def test_a_claim_is_as_strong_as_its_weakest_comparison(tmp_path, intervals, verdict, shown):
    report = Report(tmp_path, "A <b> title", "")
    rows = {str(at): {"difference": sum(ends) / 2, "difference_interval": ends} for at, ends in enumerate(intervals)}
    report.claim_lower("ours is lower", rows)
    report.write()
    assert report.claims[0]["verdict"] == verdict and report.claims[0]["measured"].startswith(shown)
    assert "A &lt;b&gt; title" in (tmp_path / "report.html").read_text()
