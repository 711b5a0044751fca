"""Results by weekday and hour of entry, as a heat map."""

from memory.amounts import counted
from memory.pages.performance.charts import Chart, amount
from memory.pages.performance.results import Results
from memory.selection.entry_time import WEEKDAYS


def weekday_by_hour(results: Results) -> Chart | None:
    """A cell with no trade is empty, which is not the same as a result of zero."""
    parts = {time: part for time, part in results.by_weekday_and_hour().items() if part.measured(results.unit).cells}
    if not parts:
        return None
    days = sorted({day for day, _ in parts})
    hours = range(min(hour for _, hour in parts), max(hour for _, hour in parts) + 1)
    receipts = results.of_closed
    rows, totals = {}, {time: part.total(results.unit) for time, part in parts.items()}
    for (day, hour), part in parts.items():
        result = f"{amount(totals[day, hour], results.unit)} in {counted(part.trades, 'trade')}"
        url = receipts.url(weekday=WEEKDAYS[day], hour=hour)
        rows[day, hour] = (f"{WEEKDAYS[day].title()} {hour:02}:00", result, url)
    grid = [[(day, hour) for hour in hours] for day in days]
    data = {
        "kind": "heat",
        "x": [f"{hour:02}" for hour in hours],
        "y": [WEEKDAYS[day][:3].title() for day in days],
        "z": [[totals.get(cell) for cell in line] for line in grid],
        "text": [[": ".join(rows[cell][:2]) if cell in rows else "" for cell in line] for line in grid],
        "links": [[rows[cell][2] if cell in rows else "" for cell in line] for line in grid],
    }
    return Chart(data, ("Entered", "Net"), list(rows.values()))
