"""Each code exercise's cases reach the sizes that its prompt states, and expose stale state."""

import re
from copy import deepcopy

import numpy as np
import pytest

from cfteach.answers.calls import call_function
from cfteach.answers.function import Function
from cfteach.answers.outputs import are_outputs_close
from cfteach.answers.source import format_literal
from cfteach.levels import get_givens, load_curriculum
from cfteach.levels.cases import EXTREME_SCORES
from tests.answers.definitions import get_kind

# For each part and each size that its prompt names, the axis of each argument that has that size.
SIZE_AXES = {
    "2.4": {"features": {"w": 0, "x": 0}},
    "3.7": {"features": {"w": 0, "x": 0, "c": 0, "frozen": 0}},
    "4.6.gradient": {"features": {"z": 0, "x": 0, "w": 0, "data": 1}, "customers": {"data": 0}},
    "4.6.descent": {"features": {"x": 0, "w": 0, "data": 1}, "customers": {"data": 0}},
    "4.7.path": {"features": {"x": 0, "data": 1}, "rows": {"data": 0, "approved": 0}},
    "5.3.objective": {
        "features": {"actions": 1, "points": 1, "w": 0, "c": 0, "data": 1},
        "customers": {"data": 0},
        "actions": {"actions": 0, "points": 0},
    },
    "5.3.validate": {"features": {"a": 0, "x": 0, "w": 0, "effects": 0, "low": 0, "high": 0}},
    "models.2": {
        "features": {"x": 0, "lows": 1, "highs": 1, "c": 0},
        "boxes": {"lows": 0, "highs": 0},
    },
    "blackbox.2": {
        "features": {"x": 0, "directions": 1},
        "directions": {"directions": 0},
        "radii": {"radii": 0},
    },
    "blackbox.3": {"features": {"x": 0, "point": 0}},
}
SIZES = [(part, noun) for part, sizes in SIZE_AXES.items() for noun in sizes]


def list_examples(part):
    return get_kind(part).named_examples + get_kind(part).generated_examples


def read_size_range(part, noun):
    prompt = load_curriculum().get_task(part).prompt
    return tuple(map(int, re.search(rf"(\d+)–(\d+) {noun}", prompt).groups()))


def test_every_code_exercise_is_listed():
    parts = (part for lesson in load_curriculum().lessons.values() for part in lesson.parts)
    ids = {part.id for part in parts if isinstance(part.get_kind(get_givens()), Function)}
    assert ids == SIZE_AXES.keys()


@pytest.mark.parametrize(("part", "noun"), SIZES)
def test_the_cases_span_the_range_in_the_prompt(part, noun):
    for name, axis in SIZE_AXES[part][noun].items():
        lengths = [case[name].shape[axis] for case, _ in list_examples(part)]
        assert (min(lengths), max(lengths)) == read_size_range(part, noun)


def test_the_longest_search_makes_every_query_that_the_prompt_allows():
    prompt = load_curriculum().get_task("blackbox.2").prompt
    query_counts = [query_count for _, (_, query_count) in list_examples("blackbox.2")]
    assert max(query_counts) == 1 + int(re.search(r"up to (\d+) more points", prompt)[1]) > 1000


@pytest.mark.parametrize(("part", "name"), [("4.6.gradient", "z"), ("5.3.objective", "points")])
def test_the_scores_span_the_range_in_the_prompt(part, name):
    scores = np.hstack([case[name] @ case["w"] + case["b"] for case, _ in list_examples(part)])
    assert (scores.min(), scores.max()) == EXTREME_SCORES


@pytest.mark.parametrize(("ignored_index", "neighbour_index"), [(0, 1), (-1, -2)])
@pytest.mark.parametrize(("part", "noun"), SIZES)
def test_each_end_of_the_largest_size_affects_an_output(part, noun, ignored_index, neighbour_index):
    (_, max_length), axes = read_size_range(part, noun), SIZE_AXES[part][noun]
    are_unaffected = []
    for case, expected in list_examples(part):
        if all(case[name].shape[axis] == max_length for name, axis in axes.items()):
            edited_case = deepcopy(case)
            for name, axis in axes.items():
                entries = np.moveaxis(edited_case[name], axis, 0)
                entries[ignored_index] = entries[neighbour_index]
            with np.errstate(all="ignore"):
                result = call_function(get_kind(part).solution, edited_case)
            are_unaffected.append(are_outputs_close(result.value, expected))
    assert not all(are_unaffected)


@pytest.mark.parametrize("part", [part for part in SIZE_AXES if part != "4.6.descent"])
def test_a_cache_whose_key_omits_any_argument_returns_a_wrong_output(part):
    examples = list_examples(part)
    literals = [{name: format_literal(case[name]) for name in case} for case, _ in examples]
    for omitted_name in literals[0]:
        cache, are_right = {}, []
        for arguments, (_, expected) in zip(literals, examples, strict=True):
            key = tuple(literal for name, literal in arguments.items() if name != omitted_name)
            are_right.append(are_outputs_close(cache.setdefault(key, expected), expected))
        assert not all(are_right), omitted_name
