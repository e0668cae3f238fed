"""An export that was retyped or pasted reads as the original does."""

import pytest

from cfteach.course.lms.registry import read_export

CANVAS = "Student,ID,SIS Login ID,Level 2 (late) (501)\nPoints Possible,,,10\nAnn Ash,1004,ann,\n"
BRIGHTSPACE = (
    "OrgDefinedId,Level 2 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n#1004,,#\n"
)
FULL_WIDTH_BRACKETS = str.maketrans("()", "\uff08\uff09")


@pytest.fixture
def describe_export(tmp_path):
    def describe_text(text):
        (path := tmp_path / "export.csv").write_bytes(text.encode())
        export = read_export(path)
        return export.table, export.columns, [person.id for person in export.people]

    return describe_text


@pytest.mark.parametrize("text", [CANVAS, BRIGHTSPACE])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_markdown_fence_is_ignored(describe_export, text, newline):
    fenced = f"```csv\n{text}```\n".replace("\n", newline)
    assert describe_export(fenced) == describe_export(text)


def test_a_canvas_id_in_full_width_brackets_is_read_and_uploaded_in_ascii(describe_export):
    assert describe_export(CANVAS.translate(FULL_WIDTH_BRACKETS)) == describe_export(CANVAS)


def test_a_canvas_title_keeps_its_own_full_width_brackets(describe_export):
    title = "Level 2 (late)".translate(FULL_WIDTH_BRACKETS)
    _, columns, _ = describe_export(CANVAS.replace("Level 2 (late)", title))
    assert [column.title for column in columns] == [title]
