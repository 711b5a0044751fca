"""Where a person writes a plan, and ends one."""

from typing import Any

from django import forms

from audit import clock
from memory.admin.base import checked, site
from memory.admin.journal.parts import JournalPage, WordsField, filled, form_id_field, number_field
from memory.amounts import plain
from memory.errors import NotFound, quoted
from memory.facts.actor import Right
from memory.inputs import fields
from memory.inputs.schema import Input, digest_of
from memory.learning import plans
from memory.learning.conditions import IN_WORDS, Reading
from memory.models import Plan
from memory.words import Mode


class _PlanPrices(Input):
    price_above: fields.Positive | None = None
    price_below: fields.Positive | None = None


class PlanForm(forms.Form):
    form_id = form_id_field()
    symbol = forms.CharField(required=False, max_length=200, help_text="Empty means any symbol.")
    price_above = number_field(label="If the price is above")
    price_below = number_field(label="If the price is below")
    when = WordsField(
        rows=2,
        label="If, in your own words",
        help_text="An agent's check can trigger a plan that has prices alone. With words, it is a reminder.",
    )
    then = WordsField(rows=2, label="Then I will", required=True)
    out = WordsField(rows=2, label="And get out if")
    reasoning = WordsField(rows=3)
    expiry_days = forms.IntegerField(label="Days until it expires", initial=30, min_value=1, max_value=plans.MOST_DAYS)
    mode = forms.ChoiceField(choices=Mode.choices)

    def clean(self) -> None:
        self.plan = None
        if (prices := checked(self, _PlanPrices, filled(self, _PlanPrices.model_fields))) is None:
            return
        typed = self.cleaned_data
        condition = {name: plain(level) for name, level in prices if level}
        if not (condition or typed["when"]):
            self.add_error("when", "Say what the plan waits for, as a price or in words.")
        elif condition and not typed["symbol"]:
            self.add_error("symbol", "Name the symbol whose price is meant.")
        elif prices.price_above and prices.price_below and prices.price_above >= prices.price_below:
            self.add_error("price_below", "No price is both. For a break either way, record two plans.")
        # Words go under their own key, so that they stay words even if they look like JSON.
        if typed.get("when"):
            condition[IN_WORDS] = typed["when"]
        given = filled(self, ("symbol", "expiry_days", "mode")) | {
            "trigger_type": "reminder" if IN_WORDS in condition else "price",
            "trigger_condition": condition,
            "planned_action": {IN_WORDS: typed["then"]},
            "exit_condition": {IN_WORDS: typed["out"]} if typed["out"] else None,
            "reasoning": typed["reasoning"],
        }
        self.plan = checked(self, plans.NewPlan, given)


class EndPlanForm(forms.Form):
    reason = WordsField(rows=2, label="Why", help_text="Such as: carried out, or no longer valid.")


@site.add_page
class RecordPlanPage(JournalPage[PlanForm]):
    name = "record_plan"
    title = "Record a plan"
    about = "Say what you will do if something happens."
    right = Right.PLAN

    def make_form(self, data: Any) -> PlanForm:
        return PlanForm(data)

    def content(self) -> dict[str, Any]:
        return {"form": self.form}

    def act(self) -> str | None:
        if not (self.form.is_valid() and self.form.plan):
            return None
        key = digest_of([self.form.cleaned_data["form_id"], self.form.plan])
        plans.make_plan(**self.by, request=self.form.plan, idempotency_key=key)
        return "Recorded your plan."

    def afterwards(self) -> str:
        mode = self.form.cleaned_data["mode"]
        return self.address("notes", mode="" if mode == Mode.LIVE else mode)


@site.add_page
class EndPlanPage(JournalPage[EndPlanForm]):
    name = "end_plan"
    title = "End a plan"
    about = "Mark a plan as carried out, or no longer valid."
    right = Right.PLAN

    def make_form(self, data: Any) -> EndPlanForm:
        return EndPlanForm(data)

    def content(self) -> dict[str, Any]:
        own = Plan.objects.current().filter(account=self.account)
        if not (plan_id := self.sent("plan")):
            page = self.paged(own.filter(ended_at=None, expires_at__gt=clock.now()).order_by("-index"))
            return {"page": page, "active": [plans.checked(plan, Reading()) for plan in page]}
        if (plan := own.filter(key=plan_id).first()) is None:
            raise NotFound(f"There is no plan {quoted(plan_id)}.")
        return {"form": self.form, "one": plans.checked(plan, Reading())}

    def act(self) -> str | None:
        if not (self.form.is_valid() and self.sent("plan")):
            return None
        plans.end_plan(**self.by, request=plans.EndPlan.parse(self.form.cleaned_data | {"plan_id": self.sent("plan")}))
        return "Ended the plan."

    def afterwards(self) -> str:
        return self.address("notes")
