"""Filling in the console's forms as a browser without JavaScript would."""

from html.parser import HTMLParser

from tests.support.factors import confirmed


class _Forms(HTMLParser):
    """Each form's action, and the values that it would post untouched."""

    def __init__(self, html):
        super().__init__()
        self.forms, self.select, self.textarea = [], None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, value = attributes.get("name"), attributes.get("value")
        if tag == "form":
            self.fields = {}
            self.forms.append((attributes.get("action", ""), self.fields))
        elif tag == "input" and attributes.get("type") in ("checkbox", "radio"):
            if "checked" in attributes:
                self.fields.setdefault(name, []).append(value or "on")
        elif tag == "input" and name:
            self.fields.setdefault(name, []).append(value or "")
        elif tag == "select":
            self.select = name
        elif tag == "option" and ("selected" in attributes or self.select not in self.fields):
            self.fields[self.select] = [value]
        elif tag == "textarea":
            self.textarea = name

    def handle_data(self, text):
        if self.textarea:
            self.fields[self.textarea], self.textarea = [text.removeprefix("\n").replace("\n", "\r\n")], None


def fields(response, having="seen"):
    return next(found for _, found in _Forms(response.text).forms if having in found)


def confirmed_client(company, role="admin", name=None):
    client = company.client(role, name)
    confirmed(client)
    return client


def fill(client, path, shown=None, **typed):
    """Post the page's form with these fields changed. `shown` is the page as it was loaded earlier."""
    return client.post(path, fields(shown or client.get(path)) | typed)


def is_review(response):
    return response.status_code == 200 and "Review this change" in response.text


def accept(client, review):
    assert is_review(review)
    return client.post(review.request["PATH_INFO"], fields(review, "reviewed"))


def save(client, path, shown=None, **typed):
    """Fill in the form, and accept the review if there is one."""
    response = fill(client, path, shown, **typed)
    return accept(client, response) if is_review(response) else response


def last_change(company):
    entry = company.entries()[-1]
    return entry.kind, entry.data.get("before"), entry.data.get("after")
