"""Render templates, Markdown and untrusted HTML as pages that are inert and work offline."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import nh3
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from cfteach.course.autograding.outputs import IMAGE_TYPES, sanitize_markdown
from cfteach.course.tables import format_mark
from cfteach.formatting import format_count
from cfteach.notebook.markdown_text import JUPYTER_DOLLAR
from cfteach.notebook.verdicts import STATUS_CSS_PROPERTIES

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

MAX_TEXT_LENGTH = 20_000
MAX_FORMULA_LENGTH = 2_000

_DATA_URL = re.compile(rf"data:(?:{'|'.join(IMAGE_TYPES)});base64,[A-Za-z0-9+/=]+")
# By default, browsers space |x| like a conditional, and stretch only one side of ‖x‖₁.
_VERTICAL_BAR = re.compile(r"<mo(?![^>]*stretchy=.true)[^>]*>(?=&#x0007C;|&#x02016;)")
# A dollar amount that is followed by a word, as in "$10, or 5$".
_PRICE = re.compile(r"\$\d[^$\\{]{0,200}?[\s,(][^\W\d_]{2}")
_MATHML_TAGS = """math mrow mi mn mo ms mtext mspace mfrac msqrt mroot msub msup msubsup munder
    mover munderover mtable mtr mtd mstyle mpadded mphantom menclose"""
_MATHML_ATTRIBUTES = """display displaystyle mathvariant stretchy fence form accent width minsize
    maxsize lspace rspace linethickness scriptlevel movablelimits columnalign alttext"""
_STYLE_PROPERTIES = """padding border-left background-color line-height max-width margin-top
    white-space text-align font-weight"""


@cache
def _get_cleaner(allows_urls: bool, allows_svg_images: bool) -> nh3.Cleaner:
    """Without `allows_urls`, `src` and `href` are dropped, so no attribute needs a callback."""

    def filter_attribute(tag: str, name: str, value: str) -> str | None:
        if name == "src":
            is_allowed_svg = allows_svg_images and value.startswith("data:image/svg+xml")
            return value if is_allowed_svg or _DATA_URL.fullmatch(value) else None
        return None if name == "href" and not value.startswith(("https://", "http://")) else value

    dropped = set() if allows_urls else {"src", "href"}
    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS | set(_MATHML_TAGS.split()),
        attributes={tag: names - dropped for tag, names in nh3.ALLOWED_ATTRIBUTES.items()}
        | dict.fromkeys(_MATHML_TAGS.split(), set(_MATHML_ATTRIBUTES.split()))
        | {"*": {"style"}},
        attribute_filter=filter_attribute if allows_urls else None,
        filter_style_properties=set(_STYLE_PROPERTIES.split()),
        url_schemes={"http", "https", "data"},
    )


def sanitize_html(html: str, allows_svg_images: bool = False) -> Markup:
    """Remove scripts, forms, frames, SVG and every reference to an external resource.

    `allows_svg_images` keeps SVG as the source of an `img`. It is only for the checker's pictures:
    such an image runs no scripts in the page, but does if it is opened by itself.
    """
    lowercase_html = html.lower()
    cleaner = _get_cleaner("src" in lowercase_html or "href" in lowercase_html, allows_svg_images)
    return Markup(cleaner.clean(html.encode(errors="replace").decode()))


def truncate_text(text: str) -> str:
    """Cut `text` to `MAX_TEXT_LENGTH` characters, and say so."""
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[:MAX_TEXT_LENGTH]}\n… (cut short)"


@lru_cache(maxsize=1024)
def _render_mathml(latex: str, display: str) -> str:
    from latex2mathml.converter import convert  # slow to import

    defines_macro = re.search(r"\\(def|(re)?new)", latex)  # which can expand without limit
    if len(latex) <= MAX_FORMULA_LENGTH and not defines_macro:
        try:
            mathml = convert(latex.replace("{aligned}", "{align*}"), display=display)
            mathml = mathml.replace("<math ", f'<math alttext="{escape(latex)}" ', 1)
            return _VERTICAL_BAR.sub('<mo lspace="0" rspace="0" stretchy="false">', mathml)
        except Exception:  # latex2mathml has a different exception type for each syntax error
            pass
    return f"<code>{escape(latex)}</code>"


@cache
def _get_parser(html: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # slow to import
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    def render_formula(latex: str, options: Mapping[str, Any]) -> str:
        return _render_mathml(latex, "block" if options["display_mode"] else "inline")

    parser = MarkdownIt("commonmark", {"html": html}).enable(["table", "strikethrough"])
    # In a person's text, a dollar sign with a space inside or a digit outside is currency.
    options = {"allow_space": html, "allow_digits": html, "allow_labels": False}
    parser.use(dollarmath_plugin, renderer=render_formula, double_inline=True, **options)
    if not html:
        parser.inline.ruler.before("math_inline", "price", _parse_price)
    return parser


def _parse_price(state: "StateInline", silent: bool) -> bool:
    """A markdown-it inline rule that consumes the dollar sign of a price as text."""
    if not _PRICE.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "$"
    state.pos += 1
    return True


@lru_cache(maxsize=1024)  # most cells are the same for the whole class
def _render_cached(text: str, html: bool) -> Markup:
    return sanitize_html(_get_parser(html).render(text))


def render_markdown(
    text: str, html: bool = True, images: Mapping[str, str] | None = None
) -> Markup:
    """Render Markdown with `$formulas$` as sanitized HTML.

    Parameters
    ----------
    text
        The Markdown source.
    html
        True for the course's own text. If False, tags are shown as typed, and prices stay text.
    images
        The data URL of each attachment, by its URL-encoded name.
    """
    if not images and "data:" not in text:
        return _render_cached(truncate_text(text), html)
    attachments = dict(images or {})

    def detach_image(url: re.Match[str]) -> str:  # so that it does not count towards the length
        attachments[name := f"pasted-{len(attachments)}"] = url[0]
        return f"attachment:{name}"

    def attach_image(source: re.Match[str]) -> str:
        return f'src="{escape(attachments.pop(source[1], ""))}"'

    page = _get_parser(html).render(truncate_text(_DATA_URL.sub(detach_image, text)))
    return sanitize_html(re.sub(r'src="attachment:([^"]*)"', attach_image, page))


def render_inline_markdown(text: str) -> Markup:
    """Render one line of the course's own Markdown, without an enclosing paragraph."""
    return Markup(render_markdown(text).strip().removeprefix("<p>").removesuffix("</p>"))


@lru_cache(maxsize=64)  # a lesson's images are the same for the whole class
def render_image(url: str, alt_text: str) -> Markup:
    """Return an `img` element, whose source is empty unless `url` is a bitmap's data URL."""
    return Markup('<img src="{}" alt="{}">').format(
        url if _DATA_URL.fullmatch(url) else "", alt_text
    )


def escape_for_jupyter(text: str) -> str:
    """Return Markdown that Jupyter shows as the plain text `text`, on one line."""
    escaped = re.sub(r"[\\`*_\[\]<>&#|~]", lambda match: f"&#{ord(match[0])};", text)
    return " ".join(escaped.split()).replace("$", JUPYTER_DOLLAR)


def convert_for_jupyter(markdown: str) -> str:
    """Return a person's Markdown with its tags inert, and its prices safe from MathJax."""
    if markdown.count("$") < 2 or len(markdown) > MAX_TEXT_LENGTH:
        return sanitize_markdown(markdown)
    blocks = _get_parser(html=False).parse(markdown)
    verbatim = [
        token.content
        if token.type.startswith(("fence", "code_block"))
        else f"{token.markup}{token.content}{token.markup}"
        for block in blocks
        for token in block.children or [block]
        if token.type.startswith(("math", "code", "fence"))
    ]
    pattern = "|".join([*map(re.escape, filter(None, verbatim)), r"(\\?\$)"])
    pieces, position = [], 0
    for match in re.finditer(pattern, markdown):
        if match[1]:
            pieces.append(markdown[position : match.start()])
            position = match.end()
    return JUPYTER_DOLLAR.join(map(sanitize_markdown, [*pieces, markdown[position:]]))


_TEMPLATES = Environment(
    loader=FileSystemLoader([Path(__file__).with_name("templates"), Path(__file__).parents[1]]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals["STATUS_CSS_PROPERTIES"] = STATUS_CSS_PROPERTIES
_TEMPLATES.filters.update(
    mark=lambda value: "–" if value is None else format_mark(value),
    percent=lambda share: f"{format_mark(100 * share, 0)}%",
    counted=format_count,
    markdown=render_markdown,
    inline=render_inline_markdown,
    words=lambda name: name.replace("-", " "),
)


def preload_templates(*names: str) -> None:
    """Compile templates now, so that forked processes inherit them."""
    for name in names:
        _TEMPLATES.get_template(name)


def render_template(template: str, **values: Any) -> str:
    """Render `template`, a name in `templates/` or a path relative to `cfteach/course`."""
    return _TEMPLATES.get_template(template).render(values)
