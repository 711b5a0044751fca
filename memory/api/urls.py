from django.urls import path
from django.views.generic import TemplateView

from memory.api import about
from memory.api.endpoint import get, post
from memory.operations import evaluation, executions, performance, risk, trades, writes

urlpatterns = [
    path("health", about.Health.as_view()),
    post("trade/record_decision", writes.record_decision),
    post("trade/record_outcome", writes.record_outcome),
    post("trade/record_batch", writes.record_batch),
    post("trade/preview", writes.preview),
    post("trade/confirm", writes.confirm),
    post("trade/annotate", writes.annotate),
    post("trade/record_fills", executions.record_fills),
    post("trade/record_cash", executions.record_cash),
    post("decision/record_event", writes.record_event),
    post("trade/query_history", trades.query_history),
    get("trade/get_active", trades.get_active),
    get("activity/list", trades.list_activity),
    get("performance/summary", performance.performance_summary),
    post("prices/record", evaluation.record_prices),
    post("methodology/save", evaluation.save_methodology),
    get("methodology/list", evaluation.list_methodologies),
    get("evaluation/runs", evaluation.list_runs),
    post("risk/get_constraints", risk.get_constraints),
    path("api/schema/", about.Schema.as_view(), name="api-schema"),
    path("api/docs/", TemplateView.as_view(template_name="api_docs.html"), name="api-docs"),
]
