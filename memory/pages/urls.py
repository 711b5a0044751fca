from django.urls import path, re_path
from django.views.generic import RedirectView

from memory.pages import (
    activity,
    assets,
    audit,
    compare,
    connections,
    desks,
    evidence,
    notes,
    overview,
    recall,
    reflection,
    report,
    risk_report,
    trade,
)
from memory.pages.learned import calibration, methodologies, patterns, strategies
from memory.pages.learned.overview import LearnedPage
from memory.pages.performance.page import PerformancePage, RiskPage

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="activity", query_string=True, http_method_names=["get", "head"])),
    path("activity/", activity.ActivityPage.as_view(), name="activity"),
    path("activity/export.csv", activity.ActivityCsv.as_view(), name="activity-csv"),
    path("activity/connections/", connections.ConnectionNotices.as_view(), name="connection-notices"),
    path("learned/", LearnedPage.as_view(), name="learned"),
    path("learned/strategies/", strategies.StrategiesPage.as_view(), name="learned-strategies"),
    path("learned/patterns/", patterns.PatternsPage.as_view(), name="learned-patterns"),
    path("learned/methodologies/", methodologies.MethodologiesPage.as_view(), name="learned-methodologies"),
    path("learned/calibration/", calibration.CalibrationPage.as_view(), name="learned-calibration"),
    path("learned/behaviour/", strategies.BehaviourPage.as_view(), name="learned-behaviour"),
    path("learned/compare/", compare.ComparePage.as_view(), name="compare"),
    path("learned/recall/", recall.RecallPage.as_view(), name="recall"),
    path("learned/patterns/<str:pattern_id>/", reflection.PatternPage.as_view(), name="pattern"),
    re_path("^learned/(?P<section>reports|adjustments|cases)/$", reflection.ListPage.as_view(), name="learned-list"),
    path("reports/<str:account>/<str:report_id>/", report.ReportPage.as_view(), name="report"),
    path("notes/", notes.NotesPage.as_view(), name="notes"),
    path("performance/", PerformancePage.as_view(), name="performance"),
    path("performance/risk/", RiskPage.as_view(), name="performance-risk"),
    path("audit/", audit.AuditPage.as_view(), name="audit"),
    path("audit/overview/", overview.OverviewPage.as_view(), name="overview"),
    path("audit/desks/<str:desk>/", desks.DeskPage.as_view(), name="desk"),
    path("audit/period/", risk_report.RiskReportPage.as_view(), name="risk-report"),
    path("audit/download/", evidence.Download.as_view(), name="download"),
    path("events/<str:account>/<path:event_id>/", trade.EventPage.as_view(), name="event"),
    path("trades/<str:account>/<path:trade_id>/", trade.TradePage.as_view(), name="trade"),
    path(f"static/plotly-{assets.PLOTLY_VERSION}.min.js", assets.plotly_js, name="plotly-js"),
]
