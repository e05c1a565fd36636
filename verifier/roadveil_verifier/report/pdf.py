"""The report as PDF, by WeasyPrint."""

import logging
from typing import Any

from roadveil_models.errors import SetupError
from roadveil_verifier.report.document import Language

_A_LETTER_OF = {"en": "A", "zh": "脸"}


def check_pdf(language: Language) -> None:
    """Raises `SetupError` now, not after an hour of measuring, if no PDF could be made."""
    to_pdf(f"<p>{_A_LETTER_OF[language]}</p>")


def to_pdf(html: str) -> bytes:
    try:
        import weasyprint
    except (ImportError, OSError) as error:
        raise SetupError(
            "a PDF needs the 'pdf' extra and the system's Pango library (Debian: libpango-1.0-0 "
            "libpangoft2-1.0-0); or print the HTML report from a browser"
        ) from error
    lacking = _MissingGlyphs()
    weasyprint.LOGGER.addHandler(lacking)
    try:
        fetcher: Any = weasyprint.URLFetcher(allowed_protocols={"data"})
        pdf: bytes = weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf()
    finally:
        weasyprint.LOGGER.removeHandler(lacking)
    if lacking.seen:
        raise SetupError(
            "no installed font has all of the report's characters, so the PDF would show boxes; "
            "install one with Chinese (Debian: fonts-noto-cjk)"
        )
    return pdf


class _MissingGlyphs(logging.Handler):
    seen = False

    def emit(self, record: logging.LogRecord) -> None:
        self.seen |= ".notdef" in record.getMessage()
