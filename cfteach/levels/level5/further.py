"""Level 5, going further: the objective in code, robustness, and a faulty non-linear model."""

from cfteach.answers.kinds import Choice, Number
from cfteach.answers.verdict import Kind, Mistake
from cfteach.curriculum.givens import Givens
from cfteach.curriculum.part import Part, Task
from cfteach.curriculum.typeset import typeset
from cfteach.levels.bank import (
    BANK,
    compute_l1_norm,
    compute_l2_norm,
    compute_least_cost,
)
from cfteach.levels.level5 import objective, validation

NOISY = (*BANK, "epsilon")


def build_robust_cost_kind(g: Givens) -> Kind:
    boundary_distance, norm = compute_least_cost(g), compute_l2_norm(g.w)
    mistakes = [
        (
            "no-margin",
            boundary_distance,
            "That ends on the boundary, where half of the noise denies Sam.",
        ),
        ("margin-only", g.epsilon, "That is the part past the boundary. Sam must get there first."),
        (
            "margin-in-score",
            boundary_distance + g.epsilon / norm,
            "ε is a distance already, not a score.",
        ),
        (
            "score-as-margin",
            boundary_distance + g.epsilon * norm,
            "You added a score to a distance.",
        ),
        (
            "whole-diameter",
            boundary_distance + 2 * g.epsilon,
            "Only the ball's centre needs to be ε inside.",
        ),
        ("margin-subtracted", boundary_distance - g.epsilon, "Safety costs more, not less."),
    ]
    return Number(
        boundary_distance + g.epsilon, [Mistake(*entry) for entry in mistakes], bound="lower"
    )


def build_bias_drop_kind(g: Givens) -> Kind:
    norm = compute_l2_norm(g.w)
    mistakes = [
        ("distance-not-score", g.epsilon, "That is a distance. The bias is in units of score."),
        ("divided-by-norm", g.epsilon / norm, "Each unit of travel along w gains ‖w‖ of score."),
        ("squared-norm", g.epsilon * norm**2, "Each unit of travel along w gains ‖w‖ of score."),
        (
            "l1-not-l2",
            g.epsilon * compute_l1_norm(g.w),
            "The margin is in L2, so use the L2 length of w.",
        ),
    ]
    return Number(g.epsilon * norm, [Mistake(*entry) for entry in mistakes], bound="upper")


TASKS: list[Task] = [
    objective.PART,
    validation.PART,
    Part(
        id="5.4.cost",
        title="Advice that survives noise",
        variable="robust_cost",
        uses=NOISY,
        core=False,
        prompt="What is the least L2 cost of a point that stays approved under any noise of length "
        "at most $\\varepsilon$? Give a number.",
        hints=(
            "Which direction of noise is worst for Sam?",
            "Find how far past the boundary Sam must stand to survive that noise. Sam has to reach "
            "the boundary first.",
        ),
        expects=build_robust_cost_kind,
        working=lambda g: typeset(
            r"Sam must stand $\varepsilon$ past the boundary: $$\frac{\lvert s \rvert}"
            r"{\lVert w \rVert} + \varepsilon = @plain + @epsilon = @total.$$",
            g,
            plain=compute_least_cost(g),
            total=build_robust_cost_kind(g).reference,
        ),
    ),
    Part(
        id="5.4.retraining",
        title="Advice that survives retraining",
        variable="bias_drop",
        uses=NOISY,
        core=False,
        prompt="Sam moves to the cheapest point that survives noise of L2 length $\\varepsilon$. "
        "The bank then retrains, and only $b$ changes. By how much can $b$ fall with Sam still "
        "approved? Give a positive number.",
        hints=(
            "What does a fall in $b$ do to Sam's score?",
            "Find Sam's score at the new point. A distance from the boundary and a score are "
            "linked by $\\lVert w \\rVert$.",
        ),
        expects=build_bias_drop_kind,
        working=lambda g: typeset(
            r"Sam's score is now $\varepsilon \lVert w \rVert = @epsilon \cdot @norm = @spare$, "
            "and $b$ can fall that far. Without a margin, any fall at all would undo the advice.",
            g,
            norm=compute_l2_norm(g.w),
            spare=build_bias_drop_kind(g).reference,
        ),
    ),
    Part(
        id="5.5.local",
        title="A missed counterfactual",
        variable="why_missed",
        core=False,
        prompt="Why did the first run miss the cheaper counterfactual?\n\n"
        "- **a.** It ran out of steps before it could get as far as the night.\n"
        "- **b.** The cheaper point is a rounding error, and is not really approved.\n"
        "- **c.** Near $x$ the score hardly depends on the hour.\n"
        "- **d.** L1 proximity only ever changes the first feature.",
        hints=(
            "What does descent know about the model at each step?",
            "Evaluate `town.night_gradient(town.NIGHT_APPLICANT)`, and compare its two entries.",
        ),
        expects=lambda g: Choice(
            dict.fromkeys("abcd", ()),
            "c",
            [
                Mistake("more-steps", "a", "Try ten times as many. Does the hour ever move?"),
                Mistake("doubted-validity", "b", "Find the point on the map, or score it."),
                Mistake("sparse-means-first", "d", "The second run used L1 too. What did it move?"),
            ],
        ),
        working=lambda g: (
            "**c.** Descent only uses the slope where it stands, so it found a **local minimum**. "
            "On a non-linear model, try several starts, and never claim that a result is cheapest."
        ),
    ),
    Part(
        id="5.5.debug",
        title="A spurious feature",
        variable="response",
        core=False,
        prompt="The cheapest advice is *send the form at night*. What should the lender do?\n\n"
        "- **a.** Pass it on, since it is valid, actionable and cheap.\n"
        "- **b.** Make the hour immutable, so that nobody is given this advice.\n"
        "- **c.** Raise $\\gamma$ until the advice disappears.\n"
        "- **d.** Find out why the hour matters, and retrain.",
        hints=(
            "Is the fault in the advice, or in the decisions?",
            "After each option, ask who still gets a loan by applying at 3 a.m.",
        ),
        expects=lambda g: Choice(
            dict.fromkeys("abcd", ()),
            "d",
            [
                Mistake("model-for-world", "a", "Would the hour make anyone likelier to repay?"),
                Mistake(
                    "hid-the-symptom", "b", "That changes the advice. Do the decisions change?"
                ),
                Mistake("hid-the-symptom", "c", "That changes the search. Does the model change?"),
            ],
        ),
        working=lambda g: (
            "**d.** The hour is a **spurious feature**: it predicted "
            "repayment in the training data "
            "without causing it. Options b and c hide the evidence and leave the fault in place."
        ),
    ),
]
