"""What the doctor reports, and its layout as text."""

from dataclasses import dataclass, field


@dataclass
class Findings:
    facts: list[tuple[str, str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # the nodes would be blind or wrong
    warnings: list[str] = field(default_factory=list)  # they would work, but less well
    next_steps: list[tuple[str, str]] = field(default_factory=list)  # a purpose and what to type

    def __str__(self) -> str:
        width = max((len(name) for name, _ in self.facts), default=0)
        findings = [f"problem: {text}" for text in self.problems]
        findings += [f"warning: {text}" for text in self.warnings]
        blocks = [
            "\n".join(f"{name:{width}}  {text}" for name, text in self.facts),
            "\n".join(findings) or "No problems found.",
            *(f"{why}:\n  " + what.replace("\n", "\n  ") for why, what in self.next_steps),
        ]
        return "\n\n".join(filter(None, blocks))
