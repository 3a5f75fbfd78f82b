"""Works a preview page as a person would, through its own forms."""

from django.core.files.uploadedfile import SimpleUploadedFile

from apps.jobs.runner import drain
from tests import cast


class Preview:
    def __init__(self, browser, url, content, name="file.csv", **fields):
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        self.browser, self.url = browser, browser.post(url, {"file": file, **fields}).url
        self.reload()

    def reload(self):
        drain("imports")
        self._show(self.browser.get(self.url))

    def _show(self, page):
        self.text, self.context, self.upload = page.text, page.context, page.context["upload"]

    def submit(self, action, form, changes):
        """Post the form as it was shown, but for `changes`, which name fields by a part of their label."""
        data = {field.html_name: field.value() for field in form if field.value()}
        for label, value in changes.items():
            (field,) = [field for field in form if field.name == label] or [f for f in form if label in f.label]
            data[field.html_name] = value
        reply = self.browser.post(self.url, {**data, "action": action, "round": self.upload.round})
        self.reload() if reply.status_code == 302 else self._show(reply)
        return self


class ImportPreview(Preview):
    def __init__(self, trial, content, dataset="reads", browser=None, **fields):
        super().__init__(browser or trial.browser, f"{trial.url}imports/", content, dataset=dataset, **fields)

    def use(self, action, changes=(), **more):
        return self.submit(action, self.context["forms"][action], {**dict(changes), **more})


class TrackerPreview(Preview):
    def __init__(self, user, content, name="tracker.csv"):
        super().__init__(cast.browser(user), "/trackers/", content, name)

    def use(self, action, changes=(), **more):
        return self.submit(
            action, self.context["confirm" if action == "confirm" else "columns"], {**dict(changes), **more}
        )

    @property
    def errors(self):
        return [(error["row"], error["column"]) for error in self.upload.errors]
