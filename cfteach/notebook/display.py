"""Publishing output: as rich output in a notebook, and as plain text anywhere else."""

import sys
from typing import Any

from cfteach.notebook.markdown_text import protect_dollar_signs


def get_shell() -> Any:
    """Return the running IPython shell, or None. This never imports IPython."""
    module = sys.modules.get("IPython.core.interactiveshell")
    if module and module.InteractiveShell.initialized():
        return module.InteractiveShell.instance()
    return None


def is_in_notebook() -> bool:
    """Return whether the front end can show HTML."""
    shell = get_shell()
    return shell is not None and "text/html" in shell.display_formatter.active_types


def publish_output(text: str, bundle: dict[str, Any], **options: Any) -> None:
    """Publish `bundle`, which is keyed by media type, in a notebook; print `text` elsewhere.

    `options` are passed to IPython's `publish_display_data`.
    """
    if is_in_notebook():
        from IPython.display import publish_display_data

        publish_display_data({"text/plain": text, **bundle}, **options)
    else:
        encoding = sys.stdout.encoding or "utf-8"  # a legacy code page lacks characters such as √
        print(text.encode(encoding, "replace").decode(encoding))


def publish_markdown(text: str) -> None:
    """Publish trusted Markdown. `text` must hold no free text from a student."""
    publish_output(text, {"text/markdown": protect_dollar_signs(text)})
