"""The `Function` kind: a student's function is compared with a reference on test cases."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial, wraps
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from cfteach.answers.calls import MAX_TEXT_LENGTH, CallResult, Case, call_function
from cfteach.answers.outputs import are_outputs_close, format_output
from cfteach.answers.source import format_literal, format_standalone_source
from cfteach.answers.supervisor import Supervisor
from cfteach.answers.text import to_printable
from cfteach.answers.verdict import BLANK, Kind, Mistake, Mistakes, Sketch, Verdict

MAX_GENERATED_CASES = 10_000
MAX_TRACED_FRAMES_PER_GROUP = 40  # the rest of the group runs untraced, at twice the speed
MAX_PRINTED_LINES = 6
MAX_OUTPUT_LENGTH = 500
MAX_DISPLAYED_ARGUMENT_SIZE = 1000

OUTDATED_CAPTURE = Verdict(
    "unanswered", "This function was tried on other cases. Run its cells again."
)
CALLS_SOLVER = Verdict(
    "incorrect",
    "Your function calls the course's own solution. Do the work yourself, with numpy.",
    mistake="calls-library",
)

# Faults that any function can have. Each key is also reported as `Verdict.mistake`.
FAULT_MESSAGES = {
    "raised": "Your function raised an error.",
    "too-slow": "Your function was stopped for taking too long. Does every loop end?",
    "changed-input": "Your function changed its input. Work on a copy, such as x.copy().",
    "odd": "Your function returned a value that cannot be compared with the target.",
    "blank": "One branch of your function still returns the placeholder.",
    "returned-none": "Your function gave None where there is an answer. Check its conditions, and "
    "that every branch returns.",
    "not-a-number": "Your function returned NaN. That comes from operations such as 0 / 0, "
    "0 * inf, inf - inf, or the square root of a negative number.",
    "wrong-shape": "Your function returned a value of the wrong shape.",
    "wrong-type": "Your function returned a value of the wrong type.",
    "no-return": "Your function gives None every time. End it with return: printing is not enough.",
    "constant": "Your function gives the same answer for every input.",
}


class Example(NamedTuple):
    """A test case with the reference's normalized output."""

    case: Case
    expected: Any


class Function(Kind):
    """A function, which earns an equal share of the credit for each group of cases that it passes.

    A function that passes every group is then run on the generated cases, smallest first. Failing
    any of them costs one group's share.

    Parameters
    ----------
    reference : callable
        A correct solution. It may return None, booleans, numbers, arrays and strings, or lists,
        tuples, sets and dicts of those.
    groups : mapping of str to sequence of dict
        Named groups of cases. A case maps parameter names to arguments, in positional order.
    mistakes : iterable of Mistake, or a function that returns one, optional
        Each `value` is a wrong function. It is named if it alone matches on every case of `groups`.
    accepts : callable, optional
        ``accepts(case, output)`` returns whether a finite output that differs from the
        reference's, but has its shape, is also correct.
    sketch : callable, optional
        ``sketch(case, output, expected)`` returns a `Sketch` of a failure, or None.
    builds_on : Function, optional
        The exercise for an earlier function that this one is likely to call.
    generate : callable, optional
        ``generate(rng)`` yields further cases, drawn with a seeded `random.Random`. It runs once
        per process. Leave out cases on which correct solutions could disagree.

    Examples
    --------
    >>> def mean(values):
    ...     return sum(values) / len(values)
    >>> def generate_cases(rng):
    ...     for _ in range(200):
    ...         yield {"values": rng.choices(range(-9, 10), k=rng.randint(1, 8))}
    >>> groups = {"short lists": [{"values": [2.0]}, {"values": [1.0, 4.0]}]}
    >>> kind = Function(mean, groups, generate=generate_cases)
    >>> kind.check(lambda values: (min(values) + max(values)) / 2).status
    'incorrect'
    """

    def __init__(
        self,
        reference: Callable[..., Any],
        groups: Mapping[str, Sequence[Case]],
        mistakes: Mistakes = (),
        accepts: Callable[[Case, Any], bool] | None = None,
        sketch: Callable[[Case, Any, Any], Sketch | None] | None = None,
        builds_on: "Function | None" = None,
        generate: Callable[[random.Random], Iterable[Case]] | None = None,
    ) -> None:
        require = self.require_argument
        require("reference", reference, callable(reference), "a function")
        require("groups", groups, _is_valid_groups(groups), 'a dict such as {"title": [{"x": 1}]}')
        for name, value in {"accepts": accepts, "sketch": sketch, "generate": generate}.items():
            require(name, value, value is None or callable(value), "a function")
        require("builds_on", builds_on, isinstance(builds_on, Function | None), "a Function")

        # Only this wrapper is trusted, so that submitting the library's function earns nothing.
        @wraps(reference)
        def call_reference(*arguments: Any, **keywords: Any) -> Any:
            return reference(*arguments, **keywords)

        super().__init__(call_reference, mistakes)
        self.solution, self.name = reference, getattr(reference, "__name__", "function")
        self.groups = groups
        self.cases = [case for group in groups.values() for case in group]
        self.accepts, self.sketch, self.builds_on = accepts, sketch, builds_on
        self.generate = generate
        self._case_titles = [title for title, group in groups.items() for _ in group]
        self._mistake_results: dict[tuple[Callable[..., Any], int], CallResult] = {}

    def is_mistake_value(self, value: object) -> bool:
        return callable(value)

    def format_solution_code(self) -> str:
        """Return the reference as source code that runs when pasted into a notebook."""
        return format_standalone_source(self.solution)

    @cached_property
    def named_examples(self) -> list[Example]:
        """The cases of `groups`, in order, with their expected outputs."""
        return self._solve_cases(self.cases)

    @cached_property
    def generated_examples(self) -> list[Example]:
        """The generated cases, smallest first, with their expected outputs."""
        generated = self.generate(random.Random(self.name)) if self.generate else ()
        cases = list(islice(generated, MAX_GENERATED_CASES + 1))
        is_valid = len(cases) <= MAX_GENERATED_CASES and all(map(_is_case, cases))
        expectation = f"a function that yields at most {MAX_GENERATED_CASES} dicts"
        self.require_argument("generate", cases, is_valid, expectation)
        return self._solve_cases(sorted(cases, key=_measure_case))

    def capture(self, answer: object) -> Any:
        """Run `answer`, and return its results on `groups` and its first generated failure."""
        if answer is ... or answer is None:
            return "blank"
        if not callable(answer):
            return "not a function"
        examples = self.named_examples + self.generated_examples  # computed before the timeouts
        if answer is self.reference:
            results = [CallResult("returned", example.expected) for example in examples]
            return self._encode_results(results, has_passed=True)

        supervisor = Supervisor(answer, self.solution)
        is_trusted = any(_get_code(answer) is _get_code(m.value) for m in self.declared)
        has_passed = supervisor.run_task(partial(self._run_examples, supervisor, not is_trusted))
        if supervisor.calls_solver:
            return "borrowed"
        captured = self._encode_results(supervisor.results[: len(examples)], has_passed)
        captured["name"] = str(getattr(answer, "__name__", ""))[:MAX_TEXT_LENGTH]
        if self.builds_on and not has_passed:
            earlier = getattr(answer, "__globals__", {}).get(self.builds_on.name)
            if id(_get_code(earlier)) in supervisor.executed_code:
                captured["earlier"] = self.builds_on.capture(earlier)
        return captured

    def judge(self, captured: Any) -> Verdict:
        """Judge the result of `capture`, which may be any JSON value."""
        if captured in ("blank", "borrowed"):
            return BLANK if captured == "blank" else CALLS_SOLVER
        if isinstance(captured, list):  # format version 1
            return OUTDATED_CAPTURE
        try:
            results = self._decode_named_results(captured)
            # Format version 2 has no generated cases. Only saved progress is judged in it.
            generated = captured.get("generated", "passed")
            counterexample = self._decode_counterexample(generated)
        except (LookupError, ValueError, TypeError, OverflowError, RecursionError):
            message = (
                "This part needs a function. Define it with def, as in "
                f"def {self.name}({', '.join(self.cases[0])}):, and pass its name alone."
            )
            return Verdict("unreadable", message)
        if all(result.outcome == "blank" for result in results):
            return BLANK
        failing_indices = [
            index
            for index, result in enumerate(results)
            if not self._is_accepted(self.named_examples[index], result)
        ]
        if failing_indices:
            return self._explain_named_failure(captured, results, failing_indices)
        if counterexample:
            summary = {"Passed": list(self.groups), "Failed": ["generated cases"]}
            mistake = self._find_inherited_mistake(captured)
            credit = 1 - 1 / len(self.groups)
            return self._build_verdict(captured, *counterexample, mistake, credit, summary)
        if generated != "passed":
            return OUTDATED_CAPTURE
        # Counting the cases here would make every grader process generate and solve them.
        return Verdict("correct", "Your function passed every case.", credit=1.0)

    def _solve_cases(self, cases: Sequence[Case]) -> list[Example]:
        examples = []
        with np.errstate(all="ignore"):
            for case in cases:
                result = call_function(self.solution, case)
                if result.outcome != "returned":
                    raise ValueError(
                        f"Function: `reference` fails on {_format_call(self.name, case)}: "
                        f"{result.format_value()}"
                    )
                examples.append(Example(case, result.value))
        return examples

    def _run_examples(self, supervisor: Supervisor, trace: bool) -> bool:
        """Run every named case, then generated ones up to a failure. Return whether all pass."""
        has_passed = True
        named_examples = iter(self.named_examples)
        for group in self.groups.values():
            frame_limit = supervisor.traced_frame_count + MAX_TRACED_FRAMES_PER_GROUP
            for example in islice(named_examples, len(group)):
                is_traced = trace and supervisor.traced_frame_count < frame_limit
                result = supervisor.call_function(example.case, is_traced)
                if supervisor.calls_solver:
                    return False
                has_passed = has_passed and self._is_accepted(example, result)
        return has_passed and all(
            self._is_accepted(example, supervisor.call_function(example.case, False))
            for example in self.generated_examples
        )

    def _encode_results(self, results: list[CallResult], has_passed: bool) -> dict[str, Any]:
        """Encode the named results. "generated" is "passed", "skipped" or [index, failure]."""
        named_results, generated_results = results[: len(self.cases)], results[len(self.cases) :]
        generated: Any = "passed" if has_passed else "skipped"
        if generated_results and not has_passed:
            generated = [len(generated_results) - 1, generated_results[-1].to_json()]
        return {"calls": [result.to_json() for result in named_results], "generated": generated}

    def _decode_named_results(self, captured: Any) -> list[CallResult]:
        results = [CallResult.from_json(entry) for entry in captured["calls"][: len(self.cases)]]
        if len(results) < len(self.cases) and results[-1].outcome != "too-slow":
            raise ValueError("Results are missing, though no call timed out.")
        return results

    def _decode_counterexample(self, generated: Any) -> tuple[Example, CallResult] | None:
        if generated in ("passed", "skipped"):
            return None
        index, encoded_result = generated
        return self.generated_examples[index], CallResult.from_json(encoded_result)

    def _is_accepted(self, example: Example, result: CallResult) -> bool:
        case, expected = example
        if result.outcome != "returned":
            return False
        if are_outputs_close(result.value, expected):
            return True
        result = result.reshape_like(expected)
        if are_outputs_close(result.value, expected):
            return True
        if not self.accepts or expected is None:
            return False
        if result.classify_fault(expected) or not result.is_finite():
            return False
        return bool(_run_callback(self.accepts, case, result.value))

    def _explain_named_failure(
        self, captured: dict[str, Any], results: list[CallResult], failing_indices: list[int]
    ) -> Verdict:
        """Build the verdict for a function that fails some case of `groups`."""
        results = [
            result.reshape_like(example.expected)
            for result, example in zip(results, self.named_examples, strict=False)
        ]
        if results[-1].outcome == "too-slow":
            index = failing_indices[-1]
        else:
            index = min(failing_indices, key=self._case_sizes.__getitem__)
        result = results[index]

        failed = dict.fromkeys(self._case_titles[i] for i in failing_indices)
        untried = [t for t in dict.fromkeys(self._case_titles[len(results) :]) if t not in failed]
        passed = [title for title in self.groups if title not in failed and title not in untried]
        mistake: Mistake | None
        is_constant = result.outcome == "returned" and all(map(result.is_equivalent, results))
        if len(results) > 1 and is_constant:
            fault = "no-return" if result.value is None else "constant"
            mistake, passed = Mistake(fault, None, FAULT_MESSAGES[fault]), []
        else:
            mistake = self._find_matching_mistake(results, failing_indices)
            mistake = mistake or self._find_inherited_mistake(captured)
        summary = {"Passed": passed, "Failed": list(failed), "Not tried": untried}
        credit = len(passed) / len(self.groups)
        example = self.named_examples[index]
        return self._build_verdict(captured, example, result, mistake, credit, summary)

    def _build_verdict(
        self,
        captured: dict[str, Any],
        example: Example,
        result: CallResult,
        mistake: Mistake | None,
        credit: float,
        summary: dict[str, list[str]],
    ) -> Verdict:
        """Report one failing call, followed by the group titles in `summary`."""
        result = result.reshape_like(example.expected)
        fault = result.classify_fault(example.expected)
        cause = FAULT_MESSAGES.get(fault or "", "Your function's answer is not the target.")
        heading = "The smallest call that fails:"
        if fault == "too-slow":
            heading = "It was stopped on this call:"
        name = str(captured.get("name"))
        printed_lines = result.stdout.splitlines()[:MAX_PRINTED_LINES]
        lines = [
            mistake.message if mistake else cause,
            heading,
            _format_call(name if name.isidentifier() else self.name, example.case),
            f"Yours: {to_printable(result.format_value()[:MAX_OUTPUT_LENGTH])}",
            f"Target: {format_output(example.expected)[:MAX_OUTPUT_LENGTH]}",
            *(f"Printed: {to_printable(line)}" for line in printed_lines),
            *(f"{label}: {'; '.join(titles)}" for label, titles in summary.items() if titles),
        ]
        sketch = None
        if self.sketch and fault in (None, "returned-none") and result.is_finite():
            sketch = _run_callback(self.sketch, example.case, result.value, example.expected)
        return Verdict(
            "partial" if credit else "incorrect",
            "\n".join(lines),
            credit=credit,
            mistake=mistake.name if mistake else fault,
            sketch=sketch,
            is_timeout=fault == "too-slow",
        )

    def _find_matching_mistake(
        self, results: list[CallResult], failing_indices: list[int]
    ) -> Mistake | None:
        """Return the declared mistake that matches all of `results`, if its name is unique."""
        indices = [*failing_indices, *range(len(results))]  # a mismatch is likeliest on a failure
        matches = {
            mistake.name: mistake
            for mistake in reversed(self.declared)
            if all(results[i].is_equivalent(self._run_mistake(mistake, i)) for i in indices)
        }
        return matches.popitem()[1] if len(matches) == 1 else None

    def _run_mistake(self, mistake: Mistake, case_index: int) -> CallResult:
        key = mistake.value, case_index
        if key not in self._mistake_results:
            with np.errstate(all="ignore"):
                self._mistake_results[key] = call_function(mistake.value, self.cases[case_index])
        return self._mistake_results[key]

    @cached_property
    def _case_sizes(self) -> list[int]:
        return list(map(_measure_case, self.cases))

    def _find_inherited_mistake(self, captured: dict[str, Any]) -> Mistake | None:
        """Return a mistake that points to the `builds_on` function, if that fails its check."""
        if not self.builds_on or "earlier" not in captured:
            return None
        if self.builds_on.judge(captured["earlier"]).status == "correct":
            return None
        message = f"This function calls your {self.builds_on.name}, which fails its own check. "
        return Mistake("earlier-function", None, f"{message}The fault may be only there.")


def _is_case(case: object) -> bool:
    return isinstance(case, dict)


def _is_valid_groups(groups: object) -> bool:
    return (
        isinstance(groups, Mapping)
        and any(groups.values())
        and all(isinstance(g, Sequence) and all(map(_is_case, g)) for g in groups.values())
    )


def _measure_case(case: Case) -> int:
    """Return the length of a case as source code: small cases have few numbers, and short ones."""
    return len(format_literal(case))


def _format_call(function_name: str, case: Case) -> str:
    arguments = (
        f"{name}=<array of shape {value.shape}>"
        if isinstance(value, np.ndarray) and value.size > MAX_DISPLAYED_ARGUMENT_SIZE
        else f"{name}={format_literal(value)}"
        for name, value in case.items()
    )
    return f"{function_name}({', '.join(arguments)})"


def _run_callback(callback: Callable[..., Any], *arguments: Any) -> Any:
    """Call an exercise's callback on a student's output. Return None if it rejects the types."""
    try:
        with np.errstate(all="ignore"):
            return callback(*arguments)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return None


def _get_code(function: object) -> object:
    return getattr(function, "__code__", function)
