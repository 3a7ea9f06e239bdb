"""Runs that crash or end `unknown`, of which a judge sees only some. The rule of stand-ins is written out plainly."""

from scorestream.scores.stand_ins import ScoreSums

CRASH = -1.0
UNSCORED = None


def draw_run(chance, judged, crashes=0.1, good=0.8):
    """CRASH, UNSCORED or a judge's score. The true mean is `true_mean` of the same chances."""
    if chance.random() < crashes:
        return CRASH
    score = 1.0 if chance.random() < good else -0.9
    return score if chance.random() < judged else UNSCORED


def true_mean(crashes=0.1, good=0.8):
    return -crashes + (1 - crashes) * (good - 0.9 * (1 - good))


def score_sums(counts):
    """From the number of runs that have each score."""

    def sums(scores):
        return [sum(counts[score] * score**power for score in scores) for power in (0, 1, 2)]

    scores = counts.keys() - {UNSCORED}
    return ScoreSums(*sums(scores), *sums(scores - {CRASH}), counts.get(UNSCORED, 0))


def growth_of(sums):
    if sums.judged:
        return min(20, (sums.judged + sums.unscored) / sums.judged)
    return 1 if sums.scored >= max(1, sums.unscored) else None
