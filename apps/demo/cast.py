"""The demo's organizations and accounts. None is real, and none has a fixed password."""

from django.contrib.auth.hashers import make_password
from django.utils.crypto import salted_hmac

from apps.accounts import members, organizations
from apps.accounts.models import Kind, Organization, Role, User

SPONSORS = (
    "Demo Pharma",
    "Example Biotech",
    "Fictive Therapeutics",
    "Mock Medicines",
    "Pretend Oncology",
    "Unreal Labs",
)
CROS = ("Demo Imaging", "Sample Core Lab", "Testbed Radiology", "Placeholder Reads")
#: It keeps its studies out of the peer benchmarks.
PRIVATE = SPONSORS[-1]
#: One-click accounts: the name, the organization and the role.
VISITORS = {
    "sponsor": ("sponsor", SPONSORS[0], Role.VIEWER),
    "cro": ("CRO editor", CROS[0], Role.EDITOR),
    "cro-admin": ("CRO admin", CROS[0], Role.ADMIN),
}


def email(name: str) -> str:
    return f"{name.lower().replace(' ', '-')}@demo.invalid"


def signing_password() -> str:
    """The one-click editors', so that a visitor can try signing. It follows from this demo's own secret key."""
    return salted_hmac(__name__, "signing", algorithm="sha256").hexdigest()[:12]


def _organization(name: str, kind: Kind) -> Organization:
    return organizations.add_organization(actor=None, name=name, kind=kind, share_benchmarks=name != PRIVATE)


def create() -> None:
    sponsors = [_organization(name, Kind.SPONSOR) for name in SPONSORS]
    for name in CROS:
        cro = _organization(name, Kind.CRO)
        members.add_user(actor=None, email=email(name), organization=cro, role=Role.EDITOR, name="Demo coordinator")
        for sponsor in sponsors:
            organizations.set_partnership(actor=None, first=sponsor, second=cro)
    for key, (label, name, role) in VISITORS.items():
        home = Organization.objects.get(name=name)
        members.add_user(actor=None, email=email(key), organization=home, role=role, name=f"Demo {label}")
    signers = [email(key) for key, (*_, role) in VISITORS.items() if role != Role.VIEWER]
    User.objects.filter(email__in=signers).update(password=make_password(signing_password()))


def coordinator(cro: str) -> User:
    return members.with_email(email(cro))
