"""What an agent or a person does with adjustments."""

from memory.models import Adjustment


def play(agent, spelt, **changes):
    return [agent.trade({"W": 1, "L": -1, "B": 0}[letter], lot_size=0.01, **changes) for letter in spelt]


def most(agent, **asked):
    return agent.post("/risk/get_constraints", asked)["max_lot_size"]


def listed(agent, **query):
    return agent.get("/adjustments/query", **query)["adjustments"]


def set_status(agent, adjustment, status, **options):
    body = {"adjustment_id": adjustment["adjustment_id"], "status": status}
    return agent.post("/adjustments/update_status", body, **options)


def act(browse, action, adjustment):
    row = Adjustment.objects.current().get(key=adjustment["adjustment_id"])
    assert browse.post("/admin/memory/adjustment/", {"action": action, "_selected_action": [row.pk]}).status_code == 302
