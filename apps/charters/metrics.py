from functools import partial

from apps.charters.analysis import compute
from apps.charters.charts import all_charts
from apps.metrics.declarations import Analysis, Blinded, DetailTable, Metric
from apps.metrics.sources import YOUNG_CONKLIN
from apps.metrics.units import COUNT, DAYS, WEEKS, YES_NO

shown = partial(Metric, blinded=Blinded.EXACT)

CHARTER = Analysis(
    key="charter",
    title="Review charter",
    page="charter",
    inputs=("milestones",),
    compute=compute,
    charts=all_charts,
    bases={"open": "So far"},
    details=(DetailTable("charter_periods", safe=("holder", "start", "end")),),
    metrics=(
        shown(
            "charter_weeks",
            "Time to sign",
            "How long it took to write and agree the review charter, which must be final before reads begin.",
            "(The date version 1.0 was signed − the agreed start) / 7. Later versions don't move it.",
            WEEKS,
            good="low",
            red_beyond=4,
            sentence="The charter took {value} to sign, against a target of {target}.",
            references=(YOUNG_CONKLIN,),
            column="Charter",
        ),
        shown(
            "charter_open_weeks",
            "Unsigned for",
            "How long a charter has been waiting for its first signature.",
            "Weeks from the agreed start to today, or to cancellation. A locked study with no signature date is "
            "missing data, not an open clock. A study's target for time to sign applies here too.",
            WEEKS,
            good="low",
            target=12,
            shares_target="charter_weeks",
            red_beyond=4,
            sentence="The charter is still unsigned after {value}, against a target of {target}.",
            column="Charter",
        ),
        shown(
            "charter_sponsor_weeks",
            "With the sponsor",
            "The part of the time to sign in which the next step was the sponsor's.",
            "Weeks until the protocol arrived, and from each draft's sending to its return. A draft that never came "
            "back counts until the next draft or the signature. Undefined if no draft is recorded as sent.",
            WEEKS,
            good="low",
            red_beyond=4,
        ),
        shown(
            "charter_cro_weeks",
            "With the CRO",
            "The part of the time to sign in which the next step was the CRO's.",
            "Time to sign, less the sponsor's part.",
            WEEKS,
            good="low",
            red_beyond=4,
        ),
        shown(
            "charter_review_rounds",
            "Review rounds",
            "How many drafts went to the sponsor.",
            "Drafts sent on or before the signature of version 1.0.",
            COUNT,
            good="low",
        ),
        shown(
            "charter_revisions",
            "Revisions after 1.0",
            "How often the charter changed once it was in force.",
            "Signed versions above 1.0.",
            COUNT,
            good="low",
        ),
        shown(
            "protocol_late_days",
            "Protocol late by",
            "How long the CRO waited for the protocol after the clock had started.",
            "Days from the agreed start to the protocol's arrival, or 0 if it came first.",
            DAYS,
            good="low",
        ),
        shown(
            "signed_before_first_patient",
            "Signed before first patient",
            "Whether the charter was in place when the first patient entered.",
            "Yes if version 1.0 was signed on or before that day.",
            YES_NO,
            good="high",
            target=1,
            sentence="The first patient entered before the charter was signed.",
            references=(YOUNG_CONKLIN,),
        ),
        shown(
            "signed_before_first_read",
            "Signed before first read",
            "Whether the charter was final when reading began.",
            "Yes if version 1.0 was signed on or before that day.",
            YES_NO,
            good="high",
            target=1,
            sentence="Reading began before the charter was signed.",
            references=(YOUNG_CONKLIN,),
        ),
    ),
)
