"""Filling in the journal's forms, as a browser would."""

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support import document


def journal(trade_id):
    return f"/admin/journal/?account=default&trade={trade_id}"


def as_shown(response):
    """What the form would send untouched. A browser drops the line break that starts a text area."""
    values = dict(document(response).get_element_by_id("journal_form").form_values())
    return {name: value.removeprefix("\n") for name, value in values.items() if name != "pictures"}


def save(client, path, **typed):
    return client.post(path, as_shown(client.get(path)) | typed, follow=True)


def upload(content, name="chart.png"):
    return SimpleUploadedFile(name, content, "image/png")


def errors(response):
    return " ".join(document(response).xpath("//ul[contains(@class, 'errorlist')]/li/text()"))


def text_in(response, element_id):
    return " ".join(document(response).get_element_by_id(element_id).text_content().split())
