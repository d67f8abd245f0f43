"""How often the model is right, going by the checks."""

from dataclasses import dataclass

from scipy.special import betaincinv

from alharness.notices import counted


@dataclass(frozen=True)
class Estimate:
    right: int
    checks: int
    skipped: int = 0

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's 95% interval, which holds for few checks and near 100% too."""
        right, wrong = self.right, self.checks - self.right
        low = float(betaincinv(right, wrong + 1, 0.025)) if right else 0.0
        high = float(betaincinv(right + 1, wrong, 0.975)) if wrong else 1.0
        return low, high

    def __str__(self) -> str:
        if not self.checks:
            return "The model's accuracy is unknown until some randomly drawn texts are answered."
        low, high = self.interval
        skips = f" {self.skipped:,} more were skipped, which may flatter it." * bool(self.skipped)
        return (
            f"Estimated accuracy: {self.right / self.checks:.1%} (95% interval {low:.1%} to "
            f"{high:.1%}), from {counted(self.checks, 'random check')}.{skips}"
        )
