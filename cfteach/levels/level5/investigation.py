"""The capstone's second half: why the model says "earn less", and an audit by group."""

from functools import cache
from math import sqrt
from typing import Any

from cfteach import LinearModel
from cfteach.answers.kinds import Number, Vector
from cfteach.answers.verdict import Kind, Mistake
from cfteach.curriculum.givens import Givens
from cfteach.curriculum.part import Part, Task
from cfteach.levels import mortgage

FALSE_INCOME = 666
GROUPS = ("the Black and Hispanic share", "the white share")
THOUSANDS = ("thousand dollars", "thousands of dollars", "thousand", "k")


@cache
def get_incomes() -> Any:
    return mortgage.applications()["appinc"]


@cache
def get_denied_applicants(*columns: str) -> dict[int, dict[str, float]]:
    """Return the denied applicants' `columns`, by default the features, keyed by row label."""
    return mortgage.denied()[list(columns or mortgage.FEATURES)].to_dict("index")


def get_applicant(g: Givens) -> dict[str, float]:
    return get_denied_applicants()[g.row]


def build_false_income_kind(_: Givens) -> Kind:
    def append_row_count(value: float) -> tuple[int, int]:
        return int(value), int((get_incomes() == value).sum())

    return Vector(
        append_row_count(FALSE_INCOME),
        [
            Mistake(
                "largest-value",
                append_row_count(get_incomes().max()),
                "That income is high, but the monthly figures agree with it.",
            ),
            Mistake(
                "commonest-value",
                append_row_count(get_incomes().mode()[0]),
                "That income is common, but the monthly figures agree with it.",
            ),
            Mistake(
                "every-high-income",
                (FALSE_INCOME, int((get_incomes() > 600).sum())),
                "Count only the rows that hold exactly that value.",
            ),
        ],
        ("the value", "the number of rows"),
    )


@cache
def fit_without_false_incomes() -> LinearModel:
    data = mortgage.applications()[get_incomes() != FALSE_INCOME]
    return LinearModel.from_sklearn(mortgage.fitted().fit(data[mortgage.FEATURES], data["approve"]))


def get_income_weight(model: LinearModel) -> float:
    return float(model.w[mortgage.FEATURES.index("appinc")])


def build_refitted_change_kind(g: Givens) -> Kind:
    old_score, new_score = (
        float(model.score(get_applicant(g)))
        for model in (mortgage.model(), fit_without_false_incomes())
    )
    weight = get_income_weight(fit_without_false_incomes())
    return Number(
        -new_score / weight,
        [
            Mistake(
                "old-model",
                -old_score / get_income_weight(mortgage.model()),
                "That is the old model's advice. Fit a model to the rows that remain.",
            ),
            Mistake(
                "old-score",
                -old_score / weight,
                "Refitting changes every weight, so score your applicant again.",
            ),
            Mistake("assumed-a-rise", new_score / weight, "Keep the sign that the model gives."),
            Mistake(
                "weight-not-change",
                weight,
                "That is the new weight. What change in income does it ask for?",
            ),
        ],
        allow_round_up=True,
        units=THOUSANDS,
    )


def compute_scaled_score(g: Givens, **factors: float) -> float:
    """Score row `g.row` after multiplying each feature named in `factors` by its factor."""
    point = {name: value * factors.get(name, 1) for name, value in get_applicant(g).items()}
    return float(mortgage.model().score(point))


def build_doubled_score_kind(g: Givens) -> Kind:
    one_ratio_message = "Two features are shares of income. Read the meanings again."
    return Number(
        compute_scaled_score(g, appinc=2, obrat=0.5, hrat=0.5),
        [
            Mistake(
                "ignored-causal-link",
                compute_scaled_score(g, appinc=2),
                "You changed income alone. Which other features are worked out from it?",
            ),
            Mistake(
                "one-ratio-only", compute_scaled_score(g, appinc=2, obrat=0.5), one_ratio_message
            ),
            Mistake(
                "one-ratio-only", compute_scaled_score(g, appinc=2, hrat=0.5), one_ratio_message
            ),
            Mistake(
                "link-sign",
                compute_scaled_score(g, appinc=2, obrat=2, hrat=2),
                "The same payment is a smaller share of a larger income.",
            ),
            Mistake(
                "forgot-own-change",
                compute_scaled_score(g, obrat=0.5, hrat=0.5),
                "The side effects are right, but income changes too.",
            ),
        ],
    )


def compute_group_shares(is_selected: Any, applicants: Any) -> tuple[float, ...]:
    """Return the mean of the booleans `is_selected` for `white` = 0, then for `white` = 1."""
    return tuple(is_selected.groupby(applicants["white"]).mean())


@cache
def build_denial_rates_kind() -> Kind:
    data, denied = mortgage.applications(), mortgage.denied()
    is_denied = data.index.to_series().isin(denied.index)
    return Vector(
        compute_group_shares(is_denied, data),
        [
            Mistake(
                "swapped-groups",
                compute_group_shares(is_denied, data)[::-1],
                "Give the white group's share second.",
            ),
            Mistake(
                "lenders-not-model",
                compute_group_shares(data["approve"] == 0, data),
                "Those are the lenders' denials. Count the model's.",
            ),
            Mistake(
                "share-of-the-denied",
                (1 - denied["white"].mean(), denied["white"].mean()),
                "Divide by the number of applicants in each group, denied or not.",
            ),
        ],
        GROUPS,
    )


def build_shares_within_kind(table: Any, row: int) -> Kind:
    """Expect each group's share of `table` whose `cost` is at most that of `row`."""
    within = table["cost"] <= table["cost"][row]
    return Vector(
        compute_group_shares(within, table),
        lambda: [
            Mistake(
                "swapped-groups",
                compute_group_shares(within, table)[::-1],
                "Give the white group's share second.",
            ),
            Mistake(
                "opposite-share",
                compute_group_shares(~within, table),
                "Those are the shares whose cost is higher.",
            ),
            Mistake(
                "left-out-ties",
                compute_group_shares(table["cost"] < table["cost"][row], table),
                "“No more than” includes an equal cost, such as your applicant's own.",
            ),
            Mistake(
                "share-of-everyone",
                tuple(within.groupby(table["white"]).sum() / len(table)),
                "Divide each count by the size of its own group.",
            ),
        ],
        GROUPS,
    )


def build_audit_shares_kind(g: Givens) -> Kind:
    return build_shares_within_kind(mortgage.recourse_costs(), g.row)


def build_gap_interval_kind(g: Givens) -> Kind:
    """Expect the 95% Wald interval for the difference between the two groups' shares."""
    minority_share, white_share = map(float, build_audit_shares_kind(g).reference)

    def compute_interval(applicants: Any, z_score: float = 1.96) -> tuple[float, float]:
        minority_count, white_count = applicants.groupby("white").size()
        half_width = z_score * sqrt(
            minority_share * (1 - minority_share) / minority_count
            + white_share * (1 - white_share) / white_count
        )
        return white_share - minority_share - half_width, white_share - minority_share + half_width

    low, high = compute_interval(denied := mortgage.recourse_costs())
    return Vector(
        (low, high),
        lambda: [
            Mistake(
                "swapped-groups",
                (-high, -low),
                "Subtract the other way: the white group's share comes first.",
            ),
            Mistake(
                "one-standard-error",
                compute_interval(denied, 1),
                "Multiply the square root by 1.96.",
            ),
            Mistake(
                "counted-everyone",
                compute_interval(mortgage.applications()),
                "These are shares of the denied applicants, so count only those.",
            ),
        ],
        ("the low end", "the high end"),
    )


def format_reference_pair(kind: Kind) -> str:
    return "about ({:.4g}, {:.4g})".format(*map(float, kind.reference))


TASKS: list[Task] = [
    Part(
        id="5.6.suspect",
        title="Find the false incomes",
        variable="false_income",
        core=False,
        prompt="One value of `appinc` is not a real income, yet appears in many rows. Give two "
        "numbers: that value, and how many rows hold it.",
        hints=(
            "A real yearly income should agree with the monthly figures. Check the units.",
            "Work out each yearly income from the two monthly columns. Keep the rows where "
            "`appinc` is far from it, and count their values.",
        ),
        expects=build_false_income_kind,
        depends_on=(),
        working=lambda g: (
            "`appinc` is **666** in **21** rows, whose monthly figures have a median of about 66 "
            "thousand dollars a year. The same number appears in `gdlin`, which should be 0 or 1. "
            "It looks like a code for a missing value."
        ),
    ),
    Part(
        id="5.6.refit",
        title="Refit without them",
        variable="refitted_change",
        uses=("row",),
        core=False,
        prompt="Drop the rows with the false income, and fit the model again. With everything but "
        "`appinc` immutable, what change in income does the new model ask of your applicant? Give "
        "a number, with its sign, in thousands of dollars.",
        hints=(
            'The cell of tools above shows how to keep some rows. `!=` means "is not equal to".',
            "Turn the new fit into a `LinearModel`. Take both the score and the weight from that "
            "model.",
        ),
        expects=build_refitted_change_kind,
        depends_on=("row",),
        working=lambda g: (
            f"The weight of income goes from {get_income_weight(mortgage.model()):.3g} to "
            f"{get_income_weight(fit_without_false_incomes()):.3g}, and the change is about "
            f"{build_refitted_change_kind(g).reference:.4g}. The false incomes explain about half "
            "of the "
            f"negative weight."
        ),
    ),
    Part(
        id="5.6.doubled",
        title="Earn more, with side effects",
        variable="doubled_score",
        uses=("row",),
        core=False,
        prompt="Your applicant's income doubles. The house, the loan and all their payments stay "
        "the same in dollars. What score does the first model, `model`, give the outcome? Give a "
        "number.",
        hints=(
            "Read the meaning of each feature. Which ones have income in their definition?",
            "Copy the applicant's row. Work out the new value of every feature that changes, then "
            "score the copy.",
        ),
        expects=build_doubled_score_kind,
        depends_on=("row",),
        working=lambda g: (
            f"`obrat` and `hrat` are shares of income, so both are halved. The score goes from "
            f"{compute_scaled_score(g):.3g} to **{build_doubled_score_kind(g).reference:.4g}**. "
            "With only `appinc` "
            f"doubled, it would fall to {compute_scaled_score(g, appinc=2):.3g}."
        ),
    ),
    Part(
        id="5.6.rates",
        title="Denial rates by group",
        variable="denial_rates",
        core=False,
        prompt="What share of each group's applicants does the **model** deny? Give two numbers "
        "between 0 and 1: Black and Hispanic, then white.",
        hints=(
            "`data` holds everyone, and `audit` holds those whom the model denies.",
            "Count each group in both tables, and divide.",
        ),
        expects=lambda g: build_denial_rates_kind(),
        working=lambda g: (
            "They are 44 of 308 and 69 of 1,681: "
            f"{format_reference_pair(build_denial_rates_kind())}."
        ),
    ),
    Part(
        id="5.6.within",
        title="Costs by group",
        variable="shares_within",
        uses=("row",),
        core=False,
        prompt="In each group, what share of the denied applicants have a cost in `audit` no more "
        "than your applicant's, `audit.loc[row, 'cost']`? Give two numbers between 0 and 1: Black "
        "and Hispanic, then white.",
        hints=(
            "Compare the whole `cost` column with your applicant's entry in it.",
            "That gives `True` or `False` for each person. The mean of such values, within a "
            "group, is the share that are true.",
        ),
        expects=build_audit_shares_kind,
        depends_on=("row",),
        working=lambda g: (
            f'`(audit["cost"] <= audit["cost"][row]).groupby(audit["white"]).mean()` gives '
            f"{format_reference_pair(build_audit_shares_kind(g))}."
        ),
    ),
    Part(
        id="5.6.interval",
        title="An interval for the gap",
        variable="gap_interval",
        uses=("row",),
        core=False,
        prompt="Take the gap between the two groups' shares with a cost in `audit` no more than "
        "your "
        "applicant's: white minus Black and Hispanic. Give the two ends of its 95% interval, low "
        "then high.",
        hints=(
            "Each share comes from one group of denied applicants. How many people is that?",
            "Put the two shares, unrounded, and the two counts into the formula above.",
        ),
        expects=build_gap_interval_kind,
        depends_on=("row",),
        working=lambda g: (
            "With 44 and 69 people, the interval is "
            f"{format_reference_pair(build_gap_interval_kind(g))}. It contains 0, so "
            f"chance alone could explain the gap. It is also wide, so a real gap is not ruled out."
        ),
    ),
]
