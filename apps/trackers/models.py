from apps.imports.models import Submission


class Tracker(Submission):
    """A file that describes many studies. Only its uploader sees it, since they may be several sponsors'."""
