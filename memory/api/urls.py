from django.urls import path
from django.views.generic import TemplateView

from memory.api import about, evaluation, executions, performance, risk, trades, writes

urlpatterns = [
    path("health", about.Health.as_view()),
    path("trade/record_decision", writes.RecordDecision.as_view()),
    path("trade/record_outcome", writes.RecordOutcome.as_view()),
    path("trade/record_batch", writes.RecordBatch.as_view()),
    path("trade/preview", writes.MakePreview.as_view()),
    path("trade/confirm", writes.Confirm.as_view()),
    path("trade/annotate", writes.Annotate.as_view()),
    path("trade/record_fills", executions.RecordFills.as_view()),
    path("trade/record_cash", executions.RecordCash.as_view()),
    path("decision/record_event", writes.RecordEvent.as_view()),
    path("trade/query_history", trades.QueryHistory.as_view()),
    path("trade/get_active", trades.GetActive.as_view()),
    path("activity/list", trades.ListActivity.as_view()),
    path("performance/summary", performance.PerformanceSummary.as_view()),
    path("prices/record", evaluation.RecordPrices.as_view()),
    path("methodology/save", evaluation.SaveMethodology.as_view()),
    path("methodology/list", evaluation.ListMethodologies.as_view()),
    path("evaluation/runs", evaluation.ListRuns.as_view()),
    path("risk/get_constraints", risk.GetConstraints.as_view()),
    path("api/schema/", about.Schema.as_view(), name="api-schema"),
    path("api/docs/", TemplateView.as_view(template_name="api_docs.html"), name="api-docs"),
]
