"""The code exercises pass every right function, fail every wrong one, and misname no mistake.

Whether a mutant is wrong is settled on random inputs that share nothing with the exercises' cases.
"""

import ast
import math
import random
from functools import cache
from itertools import permutations

import numpy as np
import pytest

from cfteach.answers import supervisor
from cfteach.answers.calls import call_function
from cfteach.answers.function import Function
from cfteach.levels import load_curriculum
from tests.answers.definitions import define_function, get_kind, insert_bug, list_faulty_sources
from tests.answers.more_student_code import CORRECT, FAULTS
from tests.answers.select_descent_seeds import is_stable
from tests.answers.student_code import BUGS, RIGHT

every_exercise = pytest.mark.parametrize("part", RIGHT)


@every_exercise
def test_every_right_function_passes(part):
    assert len(set(RIGHT[part])) == len(RIGHT[part])
    verdicts = {
        source: get_kind(part).check(define_function(part, source)) for source in RIGHT[part]
    }
    assert {source: v.message for source, v in verdicts.items() if v.credit < 1} == {}


@every_exercise
def test_a_students_bug_fails_under_its_own_name_or_none(part):
    kind = get_kind(part)
    declared = {mistake.name for mistake in kind.declared}
    actual, expected = {}, {}
    for old, new, *name in BUGS[part]:
        verdict = kind.check(define_function(part, insert_bug(part, old, new)))
        actual[old, new] = (verdict.credit < 1, {verdict.mistake} & declared)
        expected[old, new] = (True, set(name))
    assert actual == expected


@pytest.mark.parametrize("part", CORRECT)
def test_correct_functions_in_other_styles_pass(part):
    verdicts = [get_kind(part).check(define_function(part, source)) for source in CORRECT[part]]
    assert [verdict.message for verdict in verdicts if verdict.credit < 1] == []


@pytest.mark.parametrize("part", FAULTS)
def test_subtle_faults_do_not_earn_full_credit(part):
    kind, sources = get_kind(part), list_faulty_sources(part)
    assert [s for s in sources if kind.check(define_function(part, s)).credit == 1] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("-i)):", "-i))[:-1]:"),
        ("abs(point - x)", "abs(point - x) / np.maximum(abs(x), 1)"),
        ("abs(point - x)", "abs(abs(point) - abs(x))"),
    ],
)
def test_an_undeclared_order_of_undoing_is_not_named_as_a_declared_one(old, new):
    answer = define_function("blackbox.3", CORRECT["blackbox.3"][0].replace(old, new))
    verdict = get_kind("blackbox.3").check(answer)
    assert verdict.credit < 1 and verdict.mistake is None


@pytest.mark.parametrize("part", [part for part in CORRECT if part != "4.6.descent"])
def test_an_exercise_has_hundreds_of_cases(part):
    assert len(get_kind(part).cases) + len(get_kind(part).generated_examples) >= 200


def test_rounding_cannot_change_a_generated_descent():
    assert all(is_stable(case) for case, _ in get_kind("4.6.descent").generated_examples)


GUARDED_COMPARISONS = {
    ast.Lt: "(({0} < {1}) & ~np.isclose({0}, {1}))",
    ast.Gt: "(({0} > {1}) & ~np.isclose({0}, {1}))",
    ast.LtE: "(({0} <= {1}) | np.isclose({0}, {1}))",
    ast.GtE: "(({0} >= {1}) | np.isclose({0}, {1}))",
    ast.Eq: "np.isclose({0}, {1})",
}


class GuardInserter(ast.NodeTransformer):
    """Rewrites each comparison, except one with an epsilon, to treat close operands as equal."""

    def visit_Compare(self, node):
        template = GUARDED_COMPARISONS.get(type(node.ops[0]))
        if not template or len(node.ops) > 1 or "e-" in ast.unparse(node):
            return node
        operands = (f"({ast.unparse(operand)})" for operand in (node.left, *node.comparators))
        return ast.parse(template.format(*operands), mode="eval").body


@pytest.mark.parametrize(
    ("part", "source"),
    [
        *((part, RIGHT[part][1]) for part in RIGHT),
        ("2.4", RIGHT["2.4"][0].replace("s >= 0", "w @ x >= -b")),
        ("3.7", RIGHT["3.7"][0].replace("s >= 0", "w @ x >= -b")),
        ("5.3.validate", RIGHT["5.3.validate"][0].replace("+ b >= 0", ">= -b")),
        ("models.2", CORRECT["models.2"][0]),
    ],
    ids=lambda value: value.split("(")[0].strip(),
)
def test_isclose_guards_are_safe_as_the_prompts_say(part, source):
    guarded_source = ast.unparse(GuardInserter().visit(ast.parse(source)))
    verdict = get_kind(part).check(define_function(part, guarded_source))
    assert verdict.credit == 1, verdict.message


OPERATOR_REPLACEMENTS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.MatMult: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.USub: [ast.UAdd],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE],
    ast.NotEq: [ast.Eq, ast.Lt, ast.Gt],
}
OPPOSITE_FUNCTIONS = {"min": "max", "argmin": "argmax", "any": "all", "sum": "mean"}
OPPOSITE_FUNCTIONS |= {b: a for a, b in OPPOSITE_FUNCTIONS.items()}
CONFUSABLE_NAMES = [{"x", "z", "w", "c", "a", "change"}, {"lam", "gamma", "delta"}, {"i", "j"}]
CONFUSABLE_NAMES += [{"low", "high"}, {"actions", "points", "data"}, {"u", "v"}]


def generate_replacements(node):
    """Yield the mutations of one AST node."""
    yield from (swap() for swap in OPERATOR_REPLACEMENTS.get(type(node), ()))
    match node:
        case ast.Constant(bool() as value):
            yield ast.Constant(not value)
        case ast.Constant(int() | float() as value):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Name(name, ast.Load()):
            others = {other for group in CONFUSABLE_NAMES if name in group for other in group} - {
                name
            }
            others |= {OPPOSITE_FUNCTIONS[name]} if name in OPPOSITE_FUNCTIONS else set()
            yield from (ast.Name(other, ast.Load()) for other in sorted(others))
        case ast.Attribute(value, name) if name in OPPOSITE_FUNCTIONS:
            yield ast.Attribute(value, OPPOSITE_FUNCTIONS[name], ast.Load())
        case ast.BinOp(left, _, right) | ast.BoolOp(_, [left, right]) | ast.IfExp(_, left, right):
            yield from (left, right)
        case ast.Call(ast.Attribute(inner, "copy")) | ast.Call(_, [inner]) | ast.UnaryOp(_, inner):
            yield inner
        case ast.If(_, [first, *_]):
            yield from (ast.Pass(), first)
        case ast.AugAssign() | ast.Expr() | ast.Assign([ast.Subscript()]):
            yield ast.Pass()


def generate_mutants(source):
    """Yield each source that differs from `source` in one node and uses no new name."""
    tree = ast.parse(source)
    names = {n.id if isinstance(n, ast.Name) else n.arg for n in ast.walk(tree) if is_name(n)}
    for parent in list(ast.walk(tree)):
        for field, children in ast.iter_fields(parent):
            nodes = children if isinstance(children, list) else [children]
            for i, node in enumerate(nodes):
                for new in generate_replacements(node):
                    if isinstance(new, ast.Name) and new.id not in {*names, "min", "max", "any"}:
                        continue
                    setattr(
                        parent,
                        field,
                        [*children[:i], new, *children[i + 1 :]] if children is nodes else new,
                    )
                    yield ast.unparse(tree)
                    setattr(parent, field, children)


def is_name(node):
    return isinstance(node, ast.Name | ast.arg)


@cache
def draw_independent_cases(part):
    """Draw small numbers from a coarse grid, so that ties, zeros and edges are common."""
    rng = random.Random(part)

    def draw_grid(*shape, options=(-2, -1, -0.5, 0, 0, 0.5, 1, 2)):
        return np.reshape(rng.choices(options, k=math.prod(shape)), shape).astype(float)[()]

    def draw_uniform(*shape):
        return np.reshape([rng.uniform(-3, 3) for _ in range(math.prod(shape))], shape)

    def draw_arguments():
        n, k = rng.randint(1, 4), rng.randint(1, 4)
        w, b, x, c = draw_grid(n), draw_grid(), draw_grid(n), draw_grid(n, options=(0.5, 1, 2, 3))
        lam, gamma, delta = draw_grid(3, options=(0, 0.5, 2, 9))
        upper = np.triu(draw_grid(n, n), 1)
        return {
            "2.4": [w, b, x],
            "3.7": [w, b, x, c, draw_grid(n) > 0],
            "4.6.gradient": [
                x,
                draw_grid(n),
                w,
                b,
                np.vstack([draw_uniform(k, n), x][:k]),
                lam,
                gamma,
            ],
            "4.6.descent": [x, w, b, draw_uniform(k, n), 2 * lam, gamma / 3],
            "4.7.path": [
                x,
                draw_grid(2 * k, n),
                draw_grid(2 * k) > 0.5,
                rng.choice((1, 1.5, 2.5)),
            ],
            "5.3.objective": [
                draw_grid(k, n),
                draw_grid(k, n),
                w,
                b,
                c,
                draw_grid(3, n),
                np.r_[lam, gamma, delta],
            ],
            "5.3.validate": [draw_grid(n), x, w, b, upper, draw_grid(n) - 2, draw_grid(n) + 2],
        }[part]

    names = get_kind(part).cases[0]
    count = {"4.6.descent": 25, "4.7.path": 100}.get(part, 300)
    return [dict(zip(names, draw_arguments(), strict=True)) for _ in range(count)]


@every_exercise
def test_no_wrong_mutant_passes_and_none_is_misnamed(part, monkeypatch):
    monkeypatch.setattr(supervisor, "CALL_TIMEOUT_SECONDS", 0.2)
    kind = get_kind(part)
    oracle = Function(kind.solution, {"all": draw_independent_cases(part)}, accepts=kind.accepts)
    monkeypatch.setattr(kind, "generated_examples", [])  # the named cases alone must suffice
    originals = RIGHT[part][: 1 if part == "4.6.descent" else 2]  # a descent is slow
    sources = dict.fromkeys(mutant for source in originals for mutant in generate_mutants(source))
    survivors, misnamed = [], []
    for source in sources:
        answer = define_function(part, source)
        verdict = kind.check(answer)
        if verdict.credit == 1 and (oracle_verdict := oracle.check(answer)).credit < 1:
            survivors.append(f"{source}\n{oracle_verdict.message}")
        named = [mistake.value for mistake in kind.declared if mistake.name == verdict.mistake]
        if named and not any(are_functions_equivalent(part, answer, mistake) for mistake in named):
            misnamed.append(f"{source}\n{verdict.mistake}")
    assert len(sources) > 50
    assert not survivors, "\n\n".join(survivors)
    assert not misnamed, "\n\n".join(misnamed)


def are_functions_equivalent(part, first, second):
    """Return whether two functions agree, apart from how they break ties."""
    with np.errstate(all="ignore"):
        agreements = [
            call_function(first, case).is_equivalent(call_function(second, case))
            for case in draw_independent_cases(part)
        ]
    return np.mean(agreements) >= 0.9


@every_exercise
def test_a_function_that_computes_nothing_earns_nothing(part):
    kind = get_kind(part)
    constants = (None, 0, 1, -1, np.inf, True, False, np.zeros(2), np.nan)
    trivial_functions = [lambda *case, value=value: value for value in constants]
    for i in range(len(kind.cases[0])):
        trivial_functions += [lambda *case, i=i: case[i], lambda *case, i=i: 0 * case[i]]
    assert [kind.check(answer).credit for answer in trivial_functions] == [0] * len(
        trivial_functions
    )


@every_exercise
def test_no_group_is_passed_by_chance(part):
    kind, credited_expressions = get_kind(part), set()
    for (i, a), (j, b) in permutations(enumerate(kind.cases[0]), 2):
        for transform in (np.positive, np.sign, np.linalg.norm):
            if kind.check(lambda *case, i=i, j=j, f=transform: f(case[i] - case[j])).credit:
                credited_expressions.add(f"{transform.__name__}({a} - {b})")
    assert credited_expressions <= {"sign(z - x)"}  # the gradient's whole proximity term


@every_exercise
def test_the_solution_runs_when_pasted_and_passes(part):
    notebook = {"__name__": "__main__", "np": np}
    exec(get_kind(part).format_solution_code(), notebook)
    assert get_kind(part).check(notebook[load_curriculum().get_task(part).variable]).credit == 1


@every_exercise
def test_the_failing_call_runs_when_pasted_and_gives_what_the_verdict_says(part):
    for old, new, _ in (bug for bug in BUGS[part] if len(bug) == 3):
        answer = define_function(part, insert_bug(part, old, new))
        _, _, call, output_line, *_ = get_kind(part).check(answer).message.splitlines()
        with np.errstate(all="ignore"):
            pasted = call_function(
                lambda call=call, names=answer.__globals__: eval(call, names), {}
            )
        assert f"Yours: {pasted.format_value()}" == output_line


def test_a_fault_in_the_gradient_is_not_blamed_on_descent():
    kind, descend = get_kind("4.6.descent"), RIGHT["4.6.descent"][0]
    faulty = insert_bug("4.6.gradient", "gamma * (z - n)", "gamma * (n - z)")
    for gradient in (faulty, "def loss_gradient(*arguments): return ..."):
        verdict = kind.check(define_function("4.6.descent", descend, gradient))
        assert verdict.mistake == "earlier-function" and "loss_gradient" in verdict.message
    unused = descend.replace("loss_gradient(z, x, w, b, data, lam, gamma)", "-w")
    assert kind.check(define_function("4.6.descent", unused, faulty)).mistake is None
