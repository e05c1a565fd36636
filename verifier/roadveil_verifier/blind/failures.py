"""Each method's failure rate, from the findings and what people decided."""

from collections.abc import Iterable, Mapping, Sequence

from roadveil_verifier.blind.panel import Panel
from roadveil_verifier.ground_truth.results import BARE, Judged
from roadveil_verifier.metrics.rates import Rate
from roadveil_verifier.report.document import Blind, Failures, Finding
from roadveil_verifier.review.decisions import Answer

SURE_CONFIDENCE = 0.9
"""From here a finding fails a picture until a person dismisses it. Below, it waits for one."""
Key = tuple[str, int, int]


def blind_figures(
    judged: Sequence[Judged],
    findings: Sequence[Finding],
    viewed: Mapping[Key, Answer],
    panel: Panel,
) -> Blind:
    """`viewed` has what people said of whole pictures."""
    standing = [finding for finding in findings if finding.stands]
    with_object = {each.place.key for each in judged if each.sighted}
    with_mask = {each.place.key for each in judged if each.sighted_masked}
    seen_bare, seen_leak = (
        {key for key, given in viewed.items() if given == answer} for answer in ("bare", "leak")
    )
    by_panel = (f for f in standing if _is_bare(f) or f.members)
    in_sample = {key for key, answer in viewed.items() if answer != "clear" or key in with_object}
    names = {member.name for member in panel.members}
    return Blind(
        method_one=_failures(with_object, by_panel, seen_bare),
        method_two=_failures(with_mask, (f for f in standing if not _is_bare(f)), seen_leak),
        viewed=_failures(in_sample, (), seen_bare),
        declared_swaps=sum(finding.check == "declared-swap" for finding in findings),
        panel=panel.seats,
        shared_misses={
            kind: {name: row for name, row in own.shared_misses.items() if name in names}
            for record in reversed(panel.records)
            for kind, own in record.kinds.items()
        },
    )


def _is_bare(finding: Finding) -> bool:
    """A person's word counts: the search takes some half-masked objects for bare ones."""
    return finding.decision == "bare" if finding.decision else finding.check in BARE


def _failures(samples: set[Key], findings: Iterable[Finding], seen: set[Key]) -> Failures:
    failed, flagged = set(seen), set(seen)
    for finding in findings:
        key = finding.source, finding.stream, finding.frame
        flagged.add(key)
        if finding.decision or finding.confidence is None or finding.confidence >= SURE_CONFIDENCE:
            failed.add(key)
    rate = Rate(len(flagged), len(samples | flagged))
    return Failures(
        samples=rate.total,
        failed=len(failed),
        doubtful=len(flagged - failed),
        failure_rate=rate.value,
        interval=rate.interval,
    )
