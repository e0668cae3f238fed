"""Advice for a real mortgage applicant: exercise 5.real, and the capstone 5.6."""

from typing import Any

from cfteach import solve
from cfteach.answers.kinds import Choice, Number
from cfteach.answers.verdict import Kind, Mistake
from cfteach.curriculum.givens import Givens
from cfteach.curriculum.part import Part, Task, Written
from cfteach.levels import mortgage
from cfteach.levels.level5 import investigation

LIMITS = {"obrat": (-3, 0)}
STEPS = {"loanprc": 0.05}


def list_other_features(*features: str) -> list[str]:
    """Return `mortgage.FEATURES` without `features`, for use as `immutable`."""
    return [name for name in mortgage.FEATURES if name not in features]


def solve_for_applicant(g: Givens, **rules: Any) -> Any:
    """Solve for row `g.row`. `rules` override the default L1 norm and MAD effort weights."""
    rules = {"norm": "l1", "costs": mortgage.costs(), **rules}
    return solve(mortgage.model(), investigation.get_applicant(g), **rules)


def compute_least_cost(g: Givens, **rules: Any) -> float:
    return float(solve_for_applicant(g, **rules).cost)


def build_free_cost_kind(g: Givens) -> Kind:
    return Number(
        compute_least_cost(g),
        lambda: [
            Mistake(
                "l2-not-l1",
                compute_least_cost(g, norm="l2"),
                'The default norm is L2. Pass norm="l1".',
            ),
            Mistake(
                "ignored-effort-weights",
                compute_least_cost(g, norm="l2", costs=None),
                'Pass both norm="l1" and costs=costs.',
            ),
        ],
    )


def build_income_change_kind(g: Givens) -> Kind:
    result, income_index = (
        solve_for_applicant(g, immutable=list_other_features("appinc")),
        mortgage.FEATURES.index("appinc"),
    )
    return Number(
        change := float(result.action[income_index]),
        [
            Mistake("assumed-a-rise", -change, "Keep the sign that the solver gave."),
            Mistake(
                "coordinate-not-change",
                float(result.point[income_index]),
                "That is the new income.",
            ),
            Mistake("cost-not-change", float(result.cost), "That is the cost. Give the change."),
        ],
        allow_round_up=True,
        units=investigation.THOUSANDS,
    )


def build_constrained_cost_kind(g: Givens) -> Kind:
    immutable_features = list_other_features("obrat", "loanprc")
    return Number(
        compute_least_cost(g, immutable=immutable_features, limits=LIMITS, steps=STEPS),
        lambda: [
            Mistake(
                "no-steps",
                compute_least_cost(g, immutable=immutable_features, limits=LIMITS),
                "Add the steps.",
            ),
            Mistake(
                "no-limits",
                compute_least_cost(g, immutable=immutable_features, steps=STEPS),
                "Add the limit on obrat.",
            ),
            Mistake(
                "no-limits",
                compute_least_cost(g, immutable=immutable_features),
                "Add the limit and the steps.",
            ),
            Mistake(
                "nothing-frozen", compute_least_cost(g), "Make the other eight features immutable."
            ),
        ],
    )


def build_smaller_loan_kind(g: Givens) -> Kind:
    result = solve_for_applicant(g, immutable=list_other_features("loanprc"))
    fall = -float(result.action[mortgage.FEATURES.index("loanprc")])
    loan, price = investigation.get_denied_applicants("loanamt", "price")[g.row].values()
    return Number(
        1000 * fall * price,
        [
            Mistake(
                "kept-old-units",
                fall,
                "That is the fall in loanprc, a share of the price. Turn it into dollars.",
            ),
            Mistake(
                "kept-old-units", fall * price, "That is in thousands of dollars. Give dollars."
            ),
            Mistake(
                "share-of-the-loan",
                1000 * fall * loan,
                "loanprc is a share of the price, not of the loan.",
            ),
            Mistake(
                "coordinate-not-change",
                1000 * (loan - fall * price),
                "That is the new loan. How much smaller is it than the old one?",
            ),
        ],
        bound="lower",
    )


SMALLER_LOAN = Part(
    id="5.real",
    title="Advice for a real applicant",
    variable="fewer_dollars",
    uses=("row",),
    prompt="Your applicant is `denied.loc[row]`. They keep the same house, and only `loanprc` "
    "changes. How many dollars less must they borrow for the model to approve? Give a positive "
    "number.",
    hints=(
        "One feature must make up the whole score, as when Sam's income was immutable.",
        "Use the score and the weight of `loanprc` to find its change. That change is a share of "
        "the price.",
    ),
    expects=build_smaller_loan_kind,
    depends_on=("row",),
    working=lambda g: (
        f"The score is {float(mortgage.model().score(investigation.get_applicant(g))):.4g}, "
        "and the weight of "
        f"`loanprc` is {float(mortgage.model().w[0]):.4g}. Divide to get the fall in `loanprc`, "
        "and multiply by the price. In words: borrow about "
        f"{build_smaller_loan_kind(g).reference:,.0f} "
        f"dollars less."
    ),
)

TASKS: list[Task] = [
    Part(
        id="5.6.free",
        title="The cheapest advice",
        variable="free_cost",
        uses=("row",),
        core=False,
        prompt="Your applicant is `denied.loc[row]`. With `costs` as effort weights and no "
        "constraints, what is their least L1 cost? Give a number. Look at the advice too.",
        hints=(
            "The example above shows the call. Which of its options are constraints?",
            "Leave the constraints out, and keep the norm and the effort weights. The result has a "
            "`.cost`.",
        ),
        expects=build_free_cost_kind,
        depends_on=("row",),
        working=lambda g: (
            '`cf.solve(model, denied.loc[row], norm="l1", costs=costs).cost` is about '
            f"{compute_least_cost(g):.4g}. All of it goes on `unver`, which gains the most score "
            "for its cost."
        ),
    ),
    Part(
        id="5.6.absurd",
        title="What is wrong with it",
        variable="flaw",
        core=False,
        prompt="What is wrong with that advice?\n\n"
        "- **a.** The fitted model would not approve the resulting point.\n"
        "- **b.** It changes too many features for a person to follow.\n"
        "- **c.** It asks for a value that the feature cannot take.\n"
        "- **d.** Another action would win approval at a lower cost.",
        hints=(
            "Pass your result to `cf.advice`, and read the table.",
            "Compare the feature's new value with its meaning, and with its values in `data`.",
        ),
        expects=lambda g: Choice(
            dict.fromkeys("abcd", ()),
            "c",
            [
                Mistake("doubted-validity", "a", "Try it: model.approves(result.point)."),
                Mistake("not-sparse", "b", "Count the rows in the table of advice."),
                Mistake("doubted-optimum", "d", "On a linear model the solver is exact."),
            ],
        ),
        working=lambda g: (
            "**c.** `unver` is 0 or 1, and the advice is to take it below 0. The point is valid "
            "and cheapest, but nobody can get there."
        ),
    ),
    Part(
        id="5.6.constrained",
        title="Advice with constraints",
        variable="constrained_cost",
        uses=("row",),
        core=False,
        prompt="Only `obrat` and `loanprc` may change for your applicant. `obrat` can fall by at "
        "most 3. `loanprc` changes in steps of 0.05. What is the least "
        "L1 cost, with `costs` as effort weights? Give a number.",
        hints=(
            "You need `immutable`, `limits` and `steps` together.",
            "Follow the example above. A limit is a pair: the lowest and the highest *change* "
            "allowed.",
        ),
        expects=build_constrained_cost_kind,
        depends_on=("row",),
        working=lambda g: (
            f"With the other eight features immutable, `limits={LIMITS}` and "
            f"`steps={STEPS}`, the cost "
            f"is about {build_constrained_cost_kind(g).reference:.4g}. "
            "A constraint never makes advice "
            "cheaper. This costs more than the absurd advice, but a person could follow it."
        ),
    ),
    Part(
        id="5.6.income",
        title="Advice on income alone",
        variable="income_change",
        uses=("row",),
        core=False,
        prompt="Make everything but `appinc` immutable. What change in income does the model ask "
        "of your applicant? Give a number, with its sign, in thousands of dollars.",
        hints=(
            "You can use `cf.solve` with nine immutable features, or work by hand.",
            "By hand, this is one feature making up the whole score. Keep the sign of its weight.",
        ),
        expects=build_income_change_kind,
        depends_on=("row",),
        working=lambda g: (
            f"The change is about {build_income_change_kind(g).reference:.4g} thousand dollars. "
            "The weight on "
            "income is negative, so the model advises earning *less*: less than nothing, in fact."
        ),
    ),
    *investigation.TASKS,
    Written(
        id="5.6.limits",
        title="What the audit shows",
        core=False,
        points=3,
        prompt="The bank wants to announce: *our audit shows that the model is fair, and it never "
        "sees race.* Write a short reply.",
        rubric=(
            "It says what the audit did find, and whom it leaves out.",
            "It says why leaving race out of the inputs settles nothing.",
            "It names one more thing that this audit cannot show.",
        ),
        hints=(
            "Look at both results: who is denied, and what recourse then costs.",
            "For each, ask who is counted, how wide the interval is, and who chose the labels and "
            "the effort weights.",
        ),
        working=lambda g: (
            "The audit finds no clear gap in cost among the 113 people whom the model denies. But "
            "its interval is wide, so it does not show that the costs are equal. With `unver` "
            "immutable, the median costs are 3.81 and 2.17. The audit starts after "
            "the denial, and the model denies Black and Hispanic applicants over three times as "
            "often. It also leaves out 162 of the 244 people whom the lenders really denied. Race "
            "is not an input, yet other features can carry the same information, and the model "
            "learnt from "
            "human decisions that approved 71% of Black and Hispanic applicants and 91% of white "
            "ones. Last, we assumed that the same change takes the same effort for everyone. The "
            "audit can neither prove discrimination nor rule it out."
        ),
    ),
]
