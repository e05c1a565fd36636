"""The verifier's commands. They join `roadveil` through an entry point, and import lazily."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from roadveil.cli import BAD_INPUT, option
from roadveil_models.errors import SetupError

if TYPE_CHECKING:
    from roadveil_verifier.inputs.remarks import Remark

EXIT_STATUS = {"pass": 0, "fail": 1, "incomplete": 3}

Output = Annotated[Path, typer.Option("--output", "-o", help="A folder.", metavar="DIR")]
ProfileName = Annotated[
    str, typer.Option(help="gbt44464, caamtb77, tc260 or a TOML file.", metavar="NAME|FILE")
]
EveryFrame = Annotated[
    bool,
    typer.Option("--every-frame", help="Take every frame of a video, not the profile's sample."),
]
Threads = Annotated[
    int | None,
    typer.Option(help="Pictures at a time. Default: one a core, up to 8.", min=1, max=256),
]
LanguageName = Annotated[Literal["en", "zh"], typer.Option(help="Of the report.")]
Pdf = Annotated[bool, typer.Option("--pdf", help="Write the report as PDF too.")]
RecordFile = Annotated[Path | None, option("The lab's test record.", "FILE.toml")]
PanelFolder = Annotated[Path | None, option("Further detectors, from add-model.", "DIR")]


def verify(
    anonymized: Annotated[
        list[Path],
        typer.Argument(
            metavar="ANONYMIZED...", help="Pictures, videos or folders.", readable=False
        ),
    ],
    output: Output,
    original: Annotated[Path | None, option("The footage before masking.", "PATH")] = None,
    labels: Annotated[
        Path | None, option("COCO, CVAT, YOLO, VOC or labelme. Default: automatic.", "PATH")
    ] = None,
    masks: Annotated[Path | None, option("The maker's region file.", "FILE")] = None,
    profile: ProfileName = "gbt44464",
    blind: Annotated[
        bool, typer.Option("--blind", help="Search blind too. Implied with no original or labels.")
    ] = False,
    panel: PanelFolder = None,
    decisions: Annotated[Path | None, option("The review list, filled in.", "FILE.csv")] = None,
    record: RecordFile = None,
    number: Annotated[str | None, option("The report's number.", "TEXT")] = None,
    vehicle: Annotated[str | None, option("For the report.", "TEXT")] = None,
    tester: Annotated[str | None, option("For the report.", "NAME")] = None,
    approver: Annotated[str | None, option("For the report.", "NAME")] = None,
    language: LanguageName = "en",
    every_frame: EveryFrame = False,
    pdf: Pdf = False,
    threads: Threads = None,
) -> None:
    """Judge any maker's anonymized footage. Exit status: 0 pass, 1 fail, 3 incomplete."""
    require_extra()
    from roadveil.terminal import progress
    from roadveil_verifier import terminal, verification
    from roadveil_verifier.record import Record, read_record

    given = {"number": number, "vehicle": vehicle, "tester": tester, "approver": approver}
    on_file = read_record(record) if record else Record()
    with progress() as on_progress:
        done = verification.verify(
            anonymized,
            output,
            original=original,
            labels=labels,
            masks=masks,
            profile=profile,
            blind=blind,
            panel=panel,
            decisions=decisions,
            record=on_file.model_copy(update={k: v for k, v in given.items() if v is not None}),
            language=language,
            every_frame=every_frame,
            pdf=pdf,
            threads=threads,
            on_progress=on_progress,
        )
    terminal.show_verification(done, output)
    finish(done.report.remarks, done.report.verdict)


def label(
    originals: Annotated[
        list[Path],
        typer.Argument(metavar="ORIGINAL...", help="Pictures, videos or folders.", readable=False),
    ],
    output: Output,
    profile: ProfileName = "gbt44464",
    anonymized: Annotated[
        bool, typer.Option("--anonymized", help="The footage is masked: propose what lies under.")
    ] = False,
    every_frame: EveryFrame = False,
    threads: Threads = None,
) -> None:
    """Label faces and plates for review, and save each video's sampled frames."""
    require_extra()
    from roadveil.terminal import progress
    from roadveil_verifier import labelling, terminal

    with progress() as on_progress:
        done = labelling.label(
            originals,
            output,
            profile=profile,
            anonymized=anonymized,
            every_frame=every_frame,
            threads=threads,
            on_progress=on_progress,
        )
    terminal.show_labelling(done)
    raise typer.Exit(BAD_INPUT if done.unreadable else 0)


def qualify(
    references: Annotated[
        list[Path],
        typer.Argument(metavar="REFERENCE...", help="Folders, each with labels.json and images/."),
    ],
    output: Output,
    threads: Threads = None,
) -> None:
    """Test this tool itself, as GB/T 44464 B.2.4 asks. Exit status as for verify."""
    require_extra()
    from roadveil.terminal import progress
    from roadveil_verifier import qualification, terminal

    with progress() as on_progress:
        done = qualification.qualify(references, output, threads=threads, on_progress=on_progress)
    terminal.show_qualification(done, output)
    raise typer.Exit(EXIT_STATUS[done.verdict])


def qualify_panel(
    references: Annotated[
        list[Path] | None,
        typer.Argument(metavar="REFERENCE...", help="Folders, each with labels.json and images/."),
    ] = None,
    panel: PanelFolder = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: --panel.", metavar="DIR")
    ] = None,
    detection_only: Annotated[
        list[Path] | None, option("A reference that leaves some objects unlabelled.", "DIR")
    ] = None,
    false_only: Annotated[
        list[Path] | None, option("One that counts objects which nobody can make out.", "DIR")
    ] = None,
    threads: Threads = None,
) -> None:
    """Test the blind method's detectors on unmasked pictures. Exit status 1 if one falls short."""
    require_extra()
    from roadveil.terminal import progress
    from roadveil_verifier import terminal
    from roadveil_verifier.blind import qualifying

    folder = output or panel
    if folder is None:
        raise SetupError("give --panel or -o, for the record")
    with progress() as on_progress:
        record = qualifying.qualify_panel(
            references or [],
            folder,
            detection_only=detection_only or [],
            false_only=false_only or [],
            panel=panel,
            threads=threads,
            on_progress=on_progress,
        )
    terminal.show_panel(record, folder)
    raise typer.Exit(EXIT_STATUS["pass" if record.is_sound else "fail"])


def add_model(
    model_type: Annotated[
        Literal["yunet", "hyperlpr3", "owlvit", "ultralytics"], typer.Argument(metavar="TYPE")
    ],
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A file, a folder, or hf:OWNER/NAME[/FILE].")
    ],
    output: Output,
    sha256: Annotated[str | None, option("Of the weights. Needed for a hub.", "HEX")] = None,
    name: Annotated[str | None, option("Default: the type.", "NAME")] = None,
    threshold: Annotated[float | None, option("The score from which an object counts.")] = None,
    face: Annotated[list[str] | None, option("A class or prompt that is a face.", "TEXT")] = None,
    plate: Annotated[list[str] | None, option("One that is a plate.", "TEXT")] = None,
) -> None:
    """Put another maker's detector into a folder, for verify --panel or anonymize --model.

    TYPE is yunet, hyperlpr3, owlvit or ultralytics.
    """
    from roadveil.terminal import printable
    from roadveil_verifier.outside import adding

    entry = adding.add_model(
        model_type,
        source,
        output,
        sha256=sha256,
        name=name,
        threshold=threshold,
        face=face or [],
        plate=plate or [],
    )
    kinds = " and ".join(f"{kind}s" for kind in sorted(set(entry.classes.values())))
    print(printable(f"Added {entry.file(output)}, for {kinds}. SHA-256: {entry.sha256}"))


def demo(output: Output = Path("roadveil-demo")) -> None:
    """Make a short street clip, anonymize it and verify that. Needs no file of yours."""
    require_extra()
    from roadveil.terminal import progress, show_batch
    from roadveil_verifier import terminal
    from roadveil_verifier.demo import run_demo

    with progress() as on_progress:
        made = run_demo(output, on_progress)
    show_batch(made.result)
    terminal.show_demo(made)


def finish(remarks: Sequence["Remark"], verdict: str) -> None:
    has_bad_file = any(remark.code == "unreadable" for remark in remarks)
    raise typer.Exit(BAD_INPUT if has_bad_file else EXIT_STATUS[verdict])


def require_extra() -> None:
    if not all(map(find_spec, ("skimage", "shapely", "defusedxml", "psutil"))):
        raise SetupError(
            "this command needs the 'verifier' extra: in a clone of Roadveil, "
            'run pip install ".[verifier]"'
        )
