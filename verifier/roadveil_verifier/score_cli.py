"""The commands for T/CSAC 007's score."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from roadveil.cli import Level, WholeFrame, option
from roadveil_models.errors import SetupError
from roadveil_verifier.cli import (
    LanguageName,
    Output,
    Pdf,
    ProfileName,
    RecordFile,
    Threads,
    finish,
    require_extra,
)

Data = Annotated[
    list[Path],
    typer.Argument(metavar="DATA...", help="Original pictures, videos or folders.", readable=False),
]
Identities = Annotated[Path | None, option("Portraits, in a folder for each person.", "DIR")]
ReleaseName = Annotated[
    Literal["in-domain", "public"], typer.Option(help="Where the anonymized data goes.")
]


def score(
    data: Data,
    output: Output,
    method: Annotated[str | None, option("One of ours. Default: fill.", "NAME")] = None,
    level: Level = None,
    whole_frame: WholeFrame = False,
    command: Annotated[
        str | None,
        option("A maker's, with {input} and {output}, or {input_dir} and {output_dir}.", "TEXT"),
    ] = None,
    anonymized: Annotated[Path | None, option("What a maker made of DATA.", "PATH")] = None,
    family: Annotated[
        Literal["generalization", "anonymity", "substitution", "perturbation"] | None,
        typer.Option("--class", help="Of a maker's method. Default: generalization."),
    ] = None,
    timeout: Annotated[float, typer.Option(help="Seconds for one run of it.", min=0.1)] = 3600,
    identities: Identities = None,
    release: ReleaseName = "public",
    profile: ProfileName = "gbt44464",
    record: RecordFile = None,
    language: LanguageName = "en",
    pdf: Pdf = False,
    threads: Threads = None,
) -> None:
    """Score a masking method by T/CSAC 007, and try to reverse it."""
    require_extra()
    from roadveil.settings import Settings
    from roadveil.terminal import progress
    from roadveil_verifier import scoring, terminal
    from roadveil_verifier.record import Record, read_record

    chosen = {"method": method, "level": level, "whole_frame": whole_frame or None}
    given = {name: value for name, value in chosen.items() if value is not None}
    is_ours = bool(given) or (command is None and anonymized is None)
    if is_ours and family:
        raise SetupError("--class is for --command or --anonymized; our methods have their own")
    on_file = read_record(record) if record else Record()
    with progress() as on_progress:
        report = scoring.score(
            data,
            output,
            settings=Settings(**given) if is_ours else None,
            command=command,
            anonymized=anonymized,
            family=family or on_file.method_class,
            timeout_s=timeout,
            conditions=scoring.Conditions(
                identities, release, profile, on_file, language, pdf, threads
            ),
            on_progress=on_progress,
        )
    terminal.show_score(report, output)
    finish(report.remarks, "pass")


def compare(
    data: Data,
    output: Output,
    method: Annotated[list[str] | None, option("May be repeated. Default: all.", "NAME")] = None,
    min_protection: Annotated[float, typer.Option(help="0 to 100.", min=0, max=100)] = 90,
    min_usefulness: Annotated[float, typer.Option(help="0 to 100.", min=0, max=100)] = 0,
    max_ms: Annotated[float | None, typer.Option(help="To paint a 1080p frame.", min=0)] = None,
    identities: Identities = None,
    release: ReleaseName = "public",
    profile: ProfileName = "gbt44464",
    record: RecordFile = None,
    language: LanguageName = "en",
    pdf: Pdf = False,
    threads: Threads = None,
) -> None:
    """Score all methods and levels, and recommend one. Exit status 1 if none will do."""
    require_extra()
    from roadveil.terminal import progress
    from roadveil_verifier import scoring, terminal
    from roadveil_verifier.capability.recommending import Requirement
    from roadveil_verifier.record import read_record

    on_file = read_record(record) if record else None
    with progress() as on_progress:
        report = scoring.compare(
            data,
            output,
            requirement=Requirement(min_protection, min_usefulness, max_ms),
            methods=method or (),
            conditions=scoring.Conditions(
                identities, release, profile, on_file, language, pdf, threads
            ),
            on_progress=on_progress,
        )
    terminal.show_comparison(report, output)
    finish(report.remarks, "pass" if report.recommended else "fail")
