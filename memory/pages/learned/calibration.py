"""Calibration: stated confidence against how often those trades won."""

from typing import Any

from django.utils.text import get_text_list

from memory.amounts import counted
from memory.learning.calibration import Band, Calibration, calibrations
from memory.pages.learned.base import LearnedSection
from memory.selection.trades import Selection


class CalibrationPage(LearnedSection):
    section = "calibration"
    title = "Calibration"
    question = "Whether trades won as often as their stated confidence said."

    def findings(self, selection: Selection) -> dict[str, Any]:
        found = calibrations(self.memory.selection)
        groups = [(one, [(band, self._trades_behind(one, band)) for band in one.bands]) for one in found]
        drawn = [(one, band, url) for one, bands in groups for band, url in bands if band.stated is not None]
        points = [_point(*each, is_of_a_run=bool(selection.run)) for each in drawn]
        data = {"kind": "calibration", "points": points, "links": [point["link"] for point in points]}
        sealed = [band for one in found if one.sealed or selection.run for band in one.bands]
        return {
            "calibrations": groups,
            "has_sealed": bool(sealed),
            "astray": _astray(sealed),
            "chart_data": {"calibration": data} if points else {},
        }

    def _trades_behind(self, one: Calibration, band: Band) -> str:
        about = {"sealed": "yes" if one.sealed else "no", "confidence": band.name}
        return self.receipts.url(domain=None, status="closed", with_result="yes", **about)


def _astray(bands: list[Band]) -> str:
    """Such as "Trades won less often than was stated at medium and high confidence"."""
    clauses = []
    for verdict, how in (("overconfident", "less"), ("underconfident", "more")):
        if names := [band.name for band in bands if band.verdict == verdict]:
            clauses.append(f"{how} often than was stated at {get_text_list(list(names), 'and')} confidence")
    return f"Trades won {', and '.join(clauses)}" if clauses else ""


def _point(one: Calibration, band: Band, url: str, *, is_of_a_run: bool) -> dict[str, Any]:
    (low, high), won, stated = band.record.wilson, band.record.win_rate.value or 0, band.stated or 0
    kind = "Sealed" if one.sealed else "Hindsight"
    kind = "Backtest" if is_of_a_run else kind
    text = f"{kind}: stated {stated:.0%}, and won {won:.0%} of {counted(band.record.with_result, 'trade')}"
    figures = {"x": stated, "y": won, "low": low, "high": high}
    return {name: 100 * value for name, value in figures.items()} | {"sealed": one.sealed, "text": text, "link": url}
